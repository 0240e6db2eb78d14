"""A chat API on loopback that knows the answers."""

import json
from collections import Counter
from contextlib import contextmanager

import hans_eval
from tests.support.servers import serve

PAIRS = hans_eval.generate(per_subcase=1)


def completion(text):
    return {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}


@contextmanager
def oracle(misbehave=lambda request, row, attempt: False):
    """A server that answers every pair rightly, unless `misbehave` has replied instead."""
    attempts = Counter()

    def respond(request):
        question = (body := json.loads(request.body()))["messages"][-1]["content"]
        request.json = body
        row = next(row for row, pair in enumerate(PAIRS) if f"Premise: {pair.premise}" in question)
        attempts[row] += 1
        if misbehave(request, row, attempts[row]) is False:
            request.reply(completion("Yes." if PAIRS[row].label == "entailment" else "It does not entail it."))

    with serve(respond) as url:
        yield url + "/v1", attempts
