"""`probe`: from a user's own text to traps, and with a model to what it falls for."""

import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

from hans_errors import HansError, HansWarning
from hans_eval.commands.probe.documents import Documents, check_not_a_document
from hans_eval.commands.probe.fact_traps import ALL_KINDS, FACT_KINDS
from hans_eval.commands.probe.probe_report import TextSummary, probed_model_document, probes_document
from hans_eval.commands.probe.prober import Probe, ProbeOptions, Prober
from hans_eval.commands.probe.traps import KINDS, RULES_VERSION
from hans_eval.commands.score.diagnosis import Failure
from hans_eval.commands.score.run_model import run
from hans_eval.commands.score.score import Report
from hans_eval.common.storage import Output, StrPath
from hans_eval.common.terminal import OnProgress
from hans_eval.data.nli import open_table
from hans_eval.data.result_keys import BOTH_RIGHT
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_data
from hans_eval.formats.delivery import Delivery, paths_in
from hans_eval.formats.document import Document
from hans_eval.formats.result import Format, Result
from hans_eval.measures.signature import Signature
from hans_eval.tables.write_rows import file_format, lines_in
from hans_inputs import LabelOrder


class Probes(Result):
    """Traps from a text, with their twins. Made by `hans_eval.probe`.

    Attributes:
        name: the text's.
        sentences: how many were `read`, and how many `used`.
        kinds: for each kind that the text gave, the number of sentences that gave it.
        skipped: for each reason, the number of sentences that gave no trap.
        report: with a model, its `Report`.
        both_right: with a model, the share of traps that it got right together with their twin.
    """

    def __init__(self, prober: Prober, pairs: list[dict[str, str]] | Path, report: Report | None) -> None:
        options = prober.options
        documents = prober.documents
        signature = (report._system.signature if report else Signature()).add(
            text=prober.text_hash,
            rules=RULES_VERSION,
            parser=prober.parser_name,
            context="yes" if options.context else None,
            probes=options.sample,
            probe_seed=options.seed,
        )
        super().__init__(signature, [*documents.warnings, *(report.warnings if report else ())])
        self.name = documents.name
        self._read = {"name": documents.name, "column": documents.column, "parser": prober.parser_name}
        self.sentences = {"read": prober.read, "used": prober.used}
        self.kinds = {kind: prober.kinds[kind] for kind in ALL_KINDS if prober.kinds[kind]}
        self.skipped = dict(prober.skipped.most_common())
        self._absent = [kind for kind in (*KINDS, *FACT_KINDS) if kind not in prober.possible]
        self._pairs = pairs
        self.report = report
        self.both_right = report._system.main.value(BOTH_RIGHT) if report else None

    def __repr__(self) -> str:
        return f"<Probes of {self.name!r}: {sum(self.kinds.values())} traps from {self.sentences['used']} sentences>"

    @cached_property
    def pairs(self) -> list[dict[str, str]]:
        """A record for each, as `data=` takes them. Those that were written to `output` are read from there."""
        if isinstance(self._pairs, list):
            return self._pairs
        table = open_table(self._pairs, SetOptions())
        return [dict(zip(table.header or (), row)) for row in zip(*table.columns)]

    @cached_property
    def fell_for(self) -> list[Failure]:
        """Every trap that the model accepted, as `Report.failures` gives them. Without a model, none."""
        return self.report.failures("non_entailment_accuracy", self.report.n) if self.report else []

    def _json(self, details: bool) -> dict[str, Any]:
        scored = self.report._json(details) if self.report else {}
        read = scored.get("read", {}) | {"text": self._read}
        return scored | {"read": read, "sentences": self.sentences, "kinds": self.kinds, "skipped": self.skipped}

    def _document(self, details: bool) -> Document:
        column = f"the column {self._read['column']} of " if self._read["column"] else ""
        read = f"Text: {column}{self.name}, parsed by {self._read['parser']}."
        text = TextSummary(self.name, read, self.sentences, self.kinds, self._absent, self.skipped)
        if self.report is None:
            return probes_document(text)
        scored = self.report._document(details)._replace(title=self.report.name)
        return probed_model_document(text, scored, self.fell_for, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        if self.report:
            return self.report._rows(details)
        return [{"kind": kind, "sentences": count} for kind, count in self.kinds.items()]


def probe(
    text: Any,
    *,
    output: StrPath | None = None,
    model: Any = None,
    context: bool = False,
    text_column: str | None = None,
    encoding: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    spacy_model: str | None = None,
    label_order: LabelOrder | None = None,
    threshold: float | None = None,
    chunk: bool = False,
    by_sentence: bool = False,
    score_of: str | None = None,
    input_template: StrPath | None = None,
    progress: bool | OnProgress = True,
    format: Format | None = None,
    details: bool = False,
    html: StrPath | None = None,
    overwrite: bool = False,
) -> Probes:
    """Set traps in your own English text. The same text, seed and parser give the same pairs.

    Args:
        text: a file, a folder of documents, a table or Hub data set, or the text itself as a string or a list.
        output: a .jsonl, .json, .csv or .tsv file for the pairs.
        model: run this on them. It is a local model or a function, as `run` takes it.
        context: leave each sentence inside its paragraph.
        text_column: where a table has its text, if its name is unusual. It may be a dotted path.
        sample: keep only this many pairs, half of them traps.
        seed: picks the wording of the traps, and the sample.
        spacy_model: a pipeline's name or folder. The default is the largest installed `en_core_web` one.
        label_order, threshold, chunk, by_sentence, score_of, input_template, progress: as in `run`. For its other
            options, give `run` the pairs as `data`.
        encoding, format, details, html, overwrite: as in `score`.

    Returns:
        The `Probes`. Their warnings are also raised as `HansWarning`.

    Raises:
        HansError: for text that is not English or too little, bad input, or without the `probe` extra.

    Examples:
        >>> text = (
        ...     "The insurer paid the garage. A storm damaged the roof. The tenant signed the lease. "
        ...     "The bank approved the loan. A courier delivered the parcel. The nurse examined the patient."
        ... )
        >>> probes = hans_eval.probe(text)
        >>> probes.sentences["used"], probes.pairs[0]["hypothesis"], probes.pairs[0]["label"]
        (6, 'The garage paid the insurer.', 'non-entailment')
    """
    delivery = Delivery(format=format, details=details, html=html, overwrite=overwrite)
    inputs = paths_in(text, model, input_template, spacy_model)
    delivery.check(inputs, output)
    file = None if output is None else Output(output, "a set of probes", overwrite)
    if file:
        file_format(file.path)
        file.check(inputs)
        check_not_a_document(file.path, text)
    for_the_model: dict[str, Any] = {
        "label_order": label_order,
        "threshold": threshold,
        "chunk": chunk,
        "by_sentence": by_sentence,
        "score_of": score_of,
        "input_template": input_template,
    }
    if model is None and any(value is not None and value is not False for value in for_the_model.values()):
        raise HansError("Some options are for running a model.", fix="Give <model>, or leave them out.")
    options = ProbeOptions(
        context=context, sample=sample, seed=seed, spacy_model=spacy_model, progress=progress is True
    )
    prober = Prober(Documents(text, text_column, encoding), options)

    pairs: list[dict[str, str]] | Path
    if file:  # as they are made, so that memory does not grow with the text
        file.write(lines_in(file_format(file.path), Probe._fields, prober.probes()))
        pairs = Path(file.path).resolve()
    else:
        pairs = [row._asdict() for row in prober.probes()]
    report = None
    if model is not None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", HansWarning)  # they are raised below
            report = run(model, data=open_data(pairs), progress=progress, **for_the_model)
    return delivery.deliver(Probes(prober, pairs, report))
