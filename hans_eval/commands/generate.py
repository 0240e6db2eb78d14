"""`generate`: fresh HANS-style pairs."""

from collections.abc import Iterable

from hans_errors import HansError
from hans_eval.common.storage import Output, StrPath
from hans_eval.data.generator.recipe import DEFAULT_PER_SUBCASE, Recipe, select_subcases
from hans_eval.data.generator.words import read_words
from hans_eval.data.hub_sets import FILE_ENDINGS
from hans_eval.data.pairs import Pairs, jsonl_lines, tsv_lines


def generate(
    *,
    seed: int = 0,
    per_subcase: int = DEFAULT_PER_SUBCASE,
    subcases: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] = (),
    words: StrPath | None = None,
    encoding: str | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
) -> Pairs:
    """Make fresh HANS-style pairs. The same arguments give the same pairs everywhere.

    Args:
        seed: picks the set.
        per_subcase: how many pairs of each subcase, up to 15,000.
        subcases: names of subcases or heuristics to include. The default is all.
        exclude: names to leave out, for example to hold them out of training.
        words: a TOML file with your own nouns and verbs.
        encoding: of that file, if it is not UTF-8.
        output: a file to write in the official layout: JSONL if it ends in `.jsonl`, otherwise TSV.
        overwrite: replace a file that hans-eval did not write, or that was edited since.

    Returns:
        A list of `Pair`, whose `to_dataset()` gives a `datasets.Dataset`.

    Raises:
        HansError: for an unknown subcase, a bad word list, or an `output` that holds something else.

    Examples:
        >>> pairs = hans_eval.generate(per_subcase=2, subcases="ln_passive")
        >>> [pair.label for pair in pairs]
        ['non-entailment', 'non-entailment']
    """
    chosen = select_subcases(subcases) - select_subcases(exclude or ())
    recipe = Recipe(seed, per_subcase, tuple(sorted(chosen)), None if words is None else read_words(words, encoding))
    if output is None:
        return Pairs(recipe.pairs())
    file = Output(output, "a set of generated pairs", overwrite)
    file.check_place(words)
    name = str(output).lower()
    if FILE_ENDINGS.search(name) and not name.endswith((".tsv", ".txt", ".jsonl")):
        raise HansError(f"Cannot write {output} in that format. Use a name that ends in .tsv, .txt or .jsonl.")
    pairs = Pairs(recipe.pairs())
    file.write(jsonl_lines(pairs) if name.endswith(".jsonl") else tsv_lines(pairs))
    return pairs
