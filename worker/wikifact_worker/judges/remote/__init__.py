"""A judge that asks a language model: Claude, or any OpenAI-compatible endpoint.

Each text is quoted between tags whose mark occurs in none of them, so evidence cannot close its
quote. A model can still be persuaded. So code refuses a reply with an extra field, an unknown value
or a fact that was not shown, and the rules of `precedence` bind what is left. Support is fixed by
the verdict, and is no calibrated probability.

A broken or refused answer gets one retry, and then counts as unsure. So does a prompt that keeps
failing while a short probe passes, so that it cannot hold the queue. Any other fault makes the
model unavailable, for a wait that doubles up to five minutes. A server that cuts a long prompt is
found out by its count of tokens, so one that reports none must refuse such prompts itself.
"""
