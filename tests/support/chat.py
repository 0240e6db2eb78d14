"""A chat API on loopback that knows the answers."""

import json
import math
from collections import Counter
from contextlib import contextmanager

import hans_eval
from tests.support.servers import serve

PAIRS = hans_eval.generate(per_subcase=1)
P_YES = [0.9 - row / 100 if pair.label == "entailment" else 0.1 + row / 100 for row, pair in enumerate(PAIRS)]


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
            request.reply(completion("Yes." if PAIRS[row].label == "entailment" else "No."))

    with serve(respond) as url:
        yield url + "/v1", attempts


def provider(schema="obeys", logprobs="gives"):
    """A server that obeys, refuses or ignores each field, in the shapes of OpenAI's API reference."""

    def respond(request, row, _):
        for name, way in (("response_format", schema), ("logprobs", logprobs)):
            if name in request.json and way == "refuses":
                return request.reply({"error": {"message": f"'{name}' is not supported", "param": name}}, 400)
        word = "yes" if P_YES[row] > 0.5 else "no"
        is_json = schema == "obeys" and "response_format" in request.json
        parts = ['{"', "answer", '":"', word, '"}'] if is_json else [word, "."]
        body = completion("".join(parts)) | {"usage": {"prompt_tokens": 40, "completion_tokens": len(parts)}}
        if logprobs == "gives" and request.json.get("logprobs"):
            answers = {"yes": P_YES[row] / 2, " Yes": P_YES[row] / 2, "no": 1 - P_YES[row]}
            listed = [answers if part == word else {part: 1} for part in parts]
            listed = [[{"token": token, "logprob": math.log(p)} for token, p in chances.items()] for chances in listed]
            content = [{"token": part, "top_logprobs": top} for part, top in zip(parts, listed)]
            body["choices"][0]["logprobs"] = {"content": content}
        return request.reply(body)

    return respond
