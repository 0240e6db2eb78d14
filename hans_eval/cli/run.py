from argparse import ArgumentParser, Namespace

from hans_eval.analysis.gates import parse_gates
from hans_eval.cli import common
from hans_eval.models.endpoint_settings import Endpoint, read_request_fields
from hans_eval.models.prompt import read_prompt_option
from hans_eval.models.running import run
from hans_eval.models.team import is_main_process

_PASSED_ON = (
    "sample", "margin", "seed", "output", "device", "dtype", "batch_size", "revision", "trust_remote_code",
    "answers", "restart",
)  # fmt: skip


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a Hub name, a local folder, or the endpoint's model name")
    size = parser.add_mutually_exclusive_group()
    size.add_argument("--sample", type=int, metavar="N", help="a stratified sample, rounded up to a multiple of 30")
    size.add_argument("--margin", type=float, metavar="M", help="draw pairs until the 95%% interval is within M")
    parser.add_argument("--seed", type=int, default=0, metavar="S", help="of the sample; default: 0")
    parser.add_argument("--output", metavar="FILE", help="save the predictions as CSV")
    parser.add_argument("--restart", action="store_true", help="discard an unfinished run instead of resuming it")
    common.add_scoring(parser)

    add = parser.add_argument_group("local models").add_argument
    add("--device", help="cpu, cuda, cuda:1 or mps; default: the best there is")
    add("--dtype", choices=["float32", "float16", "bfloat16"], help="default: float32; the others can flip labels")
    add("--batch-size", type=int, metavar="N", help="pairs per batch; default: by length and device")
    add("--revision", help="a branch, tag or commit on the Hub")
    add("--trust-remote-code", action="store_true", help="run code that comes with the model")

    add = parser.add_argument_group("prompted models").add_argument
    add("--prompt", metavar="TEXT", help="text, or a file, with {premise} and {hypothesis}")
    add("--answers", metavar="A,B[,C]", help="words for entailment,non-entailment or entailment,neutral,contradiction")
    add("--endpoint", metavar="URL", help="an OpenAI-compatible API, such as http://localhost:8000/v1")
    defaults = Endpoint("")
    add("--api-key-env", default=defaults.api_key_env, metavar="NAME", help="holds the key; default: %(default)s")
    add("--concurrency", type=int, default=defaults.concurrency, metavar="N", help="default: %(default)s")
    add("--timeout", type=float, default=defaults.timeout, metavar="SECONDS", help="default: %(default)s")
    add("--retries", type=int, default=defaults.retries, metavar="N", help="default: %(default)s")
    add("--request", metavar="JSON", help='more request fields, such as {"max_tokens": 4096}; null removes one')
    common.add_output(parser, "official")


def execute(options: Namespace) -> int:
    common.check_before_work(options, options.output)
    if parse_gates(options.fail_under):  # a gate must never be met on the fallback data
        options.data = options.data or "official"
    endpoint = options.endpoint and Endpoint(
        options.endpoint,
        api_key_env=options.api_key_env,
        concurrency=options.concurrency,
        timeout=options.timeout,
        retries=options.retries,
        request=read_request_fields(options.request),
    )
    report = run(
        options.model,
        endpoint=endpoint,
        prompt=read_prompt_option(options.prompt),
        **common.scoring_options(options),
        **{name: getattr(options, name) for name in _PASSED_ON},
    )
    return common.show_with_gates(report, options) if is_main_process() else 0
