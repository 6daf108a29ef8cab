"""The output and error files of OpenAI's Batch API."""

from analysis.core.row import Record, Row, as_text
from analysis.runs.importers.base import Importer

NAME = "OpenAI Batch"


class OpenAIBatch(Importer):
    """A record is the outcome of one request."""

    name = NAME

    def recognises(self, record: Record) -> bool:
        """Whether this is the outcome of one request."""
        response = record.get("response")
        return "custom_id" in record and (isinstance(response, dict) or (response is None and "error" in record))

    def row(self, record: Record) -> Row:
        """One request's prediction, from a Chat or a Responses body."""
        item_id, response = as_text(record["custom_id"]), record.get("response") or {}
        body = response.get("body") or {}
        if record.get("error") or body.get("error") or as_text(response.get("status_code")) != "200":
            cause = record.get("error") or body.get("error") or f"status {response.get('status_code')}"
            return Row(item_id, error=as_text(cause.get("message", cause) if isinstance(cause, dict) else cause))
        choice = body["choices"][0] if "choices" in body else {}
        if "content_filter" in (choice.get("finish_reason"), (body.get("incomplete_details") or {}).get("reason")):
            return Row(item_id, error="a content filter ended the reply")
        if choice:
            text = choice["message"].get("content") or choice["message"].get("refusal")
            return Row(item_id, as_text(text), cut_off=choice.get("finish_reason") == "length")
        parts = [part for output in body["output"] if output["type"] == "message" for part in output["content"]]
        text = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
        return Row(item_id, as_text(text), cut_off=body.get("status") == "incomplete")
