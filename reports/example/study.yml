benchmarks: [actionlens]
reference: GPT-5.2
venue: cvpr
models:
  GPT-5.2: {predictions: logs/gpt-5.2, group: Proprietary}
  Gemini 3 Flash: {predictions: logs/gemini-3-flash-preview, group: Proprietary}
  Qwen3.5-27B: {predictions: logs/Qwen__Qwen3.5-27B, group: Open weights}
