"""From a reply's text to a choice, intervals or actions. The parsers never raise, never guess, and take linear time.

Each parser first sets the model's reasoning aside with `final_text`. The other three functions check a reader's
reading against the reply's own words. A new wording is a case for the reader, and not for another rule here.
"""

from analysis.parsing.actions import HANDS, Action, parse_actions
from analysis.parsing.multiple_choice import parse_choice
from analysis.parsing.quotes import names_only, supports_choice, supports_intervals
from analysis.parsing.reasoning import final_text
from analysis.parsing.temporal_grounding import parse_intervals

__all__ = [
    "HANDS",
    "Action",
    "final_text",
    "names_only",
    "parse_actions",
    "parse_choice",
    "parse_intervals",
    "supports_choice",
    "supports_intervals",
]
