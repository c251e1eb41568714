"""Refuses the reply of a server that read only a part of the prompt, and did not say so.

Ollama cuts a prompt that is too long to about half of its context, and older releases to the whole
of it. Either way it answers 200, and the only sign is its count of the prompt's tokens.
"""

import re
from dataclasses import replace

from wikifact_worker.judges.remote.transport import Call, Fault, NoAnswer, Reply, Transport

# No tokenizer packs more into a token on average, once rules and indentation count as one each.
_MOST_CHARS_A_TOKEN = 7
_REPEATED = re.compile(r"(\W|_)\1+")
# No server starts with less, so a low count of a shorter prompt is only a loose count.
_SMALLEST_CONTEXT = 2_048
# One token in every tokenizer.
_FILLER = " the"
_LEAST_FILLERS = 32
_RECOUNT_ALLOWANCE = 16


class WholePromptTransport:
    def __init__(self, transport: Transport, calls_are_free: bool) -> None:
        self.url = transport.url
        self._transport = transport
        self._calls_are_free = calls_are_free

    def send(self, call: Call) -> Reply:
        reply = self._transport.send(call)
        if not reply.counted or reply.bad_stop:
            return reply
        is_short = _least_tokens(call) > max(reply.input_tokens, _SMALLEST_CONTEXT)
        if is_short or (self._is_worth_a_recount(reply) and not self._had_room(call, reply)):
            needed = max(call.estimated_tokens, 2 * reply.input_tokens) + call.max_tokens
            raise NoAnswer(
                f"{call.rung.model} read {reply.input_tokens:,} tokens, and its context size is too"
                f" small for the whole prompt and its reply. Give the server a context size of"
                f" {needed:,} tokens or more; Ollama takes it from OLLAMA_CONTEXT_LENGTH."
            )
        return reply

    def _is_worth_a_recount(self, reply: Reply) -> bool:
        """Where calls cost money, only a count that is suspiciously like a limit is."""
        is_round = reply.input_tokens > 8 and (reply.input_tokens + 8) % 512 <= 16
        is_large = reply.input_tokens >= _SMALLEST_CONTEXT // 2 or (
            reply.input_tokens + reply.output_tokens >= _SMALLEST_CONTEXT
        )
        return is_round or (self._calls_are_free and is_large)

    def _had_room(self, call: Call, reply: Reply) -> bool:
        """Without the tokenizer, a count proves nothing. But that of a cut prompt cannot grow.

        The filler stands for the reply, which pushes the prompt out of a full context too.
        """
        added = max(reply.output_tokens, _LEAST_FILLERS)
        longer = replace(call, user=call.user + _FILLER * added, allowance=_RECOUNT_ALLOWANCE)
        try:
            recount = self._transport.send(longer)
        except Fault as fault:
            # A server that refuses what is too long has cut nothing.
            if fault.is_refusal:
                return True
            raise
        return recount.input_tokens - reply.input_tokens >= 0.75 * added


def _least_tokens(call: Call) -> int:
    return len(_REPEATED.sub(r"\1", call.system + call.user)) // _MOST_CHARS_A_TOKEN
