import csv
import io
import json
import shutil

import pytest
from markdown_it import MarkdownIt

import hans_eval
from hans_eval.tables.raw_table import Content
from tests.support.environments import call
from tests.support.predictions import IDS, SCORES, probabilities

pytestmark = pytest.mark.may_warn("constant guess")

HOSTILE = "=1+1 <img src=x onerror=alert(1)> \\input{/x} ^^5c 100% a_b & [l](http://x) |*é* 寒 \x1b[31m\n# $~"


@pytest.fixture(scope="module")
def results():
    pairs = [pair._replace(premise=HOSTILE, template=HOSTILE) for pair in hans_eval.generate(per_subcase=1)]
    files = [Content(HOSTILE, label * 30) for label in (b"neutral\n", b"entailment\n")]
    rows = [{"premise": f"p{i}", "hypothesis": f"h{i % 2} w{i}", "label": i % 2} for i in range(200)]
    audit = hans_eval.audit(rows, baselines="hypothesis_only", sizes=[50], progress=False)
    audit.train_name = HOSTILE
    return [
        hans_eval.score(files[0], data=pairs),
        hans_eval.score(*files, data=pairs),
        hans_eval.compare(*files, data=pairs),
        audit,
    ]


def test_the_default_text_fits_one_screen():
    for report in (hans_eval.score(SCORES), hans_eval.score(SCORES, probabilities(1))):
        assert len(report.render().splitlines()) <= 25
    assert len(hans_eval.score(SCORES).render().splitlines()) <= 24


@pytest.mark.slow
def test_details_fit_80_columns(official):
    report = hans_eval.score(SCORES, label_order="e,n,c")
    for result in (report, hans_eval.score(SCORES, probabilities(1)), hans_eval.compare(IDS, probabilities(1, 4))):
        assert max(map(len, result.render(details=True).splitlines()[:-1])) <= 80
    assert all(name in report.render(details=True) for name in (*list(report.metrics)[9:], *report.templates))


def test_users_text_cannot_control_the_terminal(results):
    for result in results:
        for form in ("text", "csv", "markdown", "latex", "json"):
            text = result.render(form, details=True)
            assert "\x1b" not in text and "\n# $" not in text


def test_users_text_stays_text_in_markdown(results):
    for result in results:
        html = MarkdownIt().enable("table").render(result.render("markdown", details=True))
        assert "<table>" in html and "&lt;img src=x" in html
        assert not any(tag in html for tag in ("<img", "<a ", "<em>", "<h1>"))


def test_csv_has_exact_numbers_and_no_formulas(results):
    rows = list(csv.DictReader(io.StringIO(results[0].render("csv", details=True))))
    assert {row["key"]: float(row["accuracy"]) for row in rows}.items() >= results[0].metrics.items()
    assert any(row["key"].startswith("'=1+1") for row in rows)
    assert not any(cell.startswith("=") for row in rows for cell in row.values())


@pytest.mark.slow
def test_latex_compiles_with_and_without_booktabs(results, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    tables = "\\clearpage\n".join(result.render("latex", details=True) for result in results)
    for preamble in ("", r"\usepackage{booktabs}"):
        (tmp_path / "paper.tex").write_text(
            rf"\documentclass{{article}}{preamble}\begin{{document}}{tables}\end{{document}}"
        )
        call("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex", cwd=tmp_path)
        assert (tmp_path / "paper.pdf").stat().st_size


def test_latex_tells_a_range_from_a_minus_sign():
    report = hans_eval.score(SCORES)
    low, high = report.intervals["subsequence_entailment"]
    assert f"({100 * low:.1f}--{100 * high:.1f})" in report.render("latex") and "$-$" not in report.render("latex")
    assert "$-$" in hans_eval.compare(SCORES, probabilities(1, skill=0.5)).render("latex")


@pytest.mark.slow
def test_html_is_self_contained_and_keeps_text_as_text(results, browser, tmp_path):
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    for result in results:
        result.save_html(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        assert "<img src=x onerror" in page.inner_text("body")
        assert page.locator("img[src=x], script").count() == 0 < page.locator(".bar").count()
    assert all(url.startswith(("file:", "data:")) for url in requests)
    page.close()


def test_a_notebook_shows_a_fragment(results):
    assert all("hans-report" in r._repr_html_() and "<html" not in r._repr_html_() for r in results)


@pytest.mark.parametrize("form", ["text", "csv", "markdown", "latex", "json", "html"])
def test_names_of_sets_and_groups_cannot_control_the_terminal(form, tmp_path):
    said = ["entailment", "neutral", "neutral", "neutral"] * 5
    sets = {f"{letter}\x1b[2J\x9b\u202e": tmp_path / f"{letter}.jsonl" for letter in "ab"}
    for name, path in sets.items():
        rows = [
            {"premise": f"{name} {at}", "hypothesis": "h", "label": said[at % 2], "group": f"{name}{at % 3}"}
            for at in range(20)
        ]
        path.write_text("\n".join(map(json.dumps, rows)))
    options = {"data": [f"{name}={path}" for name, path in sets.items()], "group_column": "group"}
    one, other = dict.fromkeys(sets, said), dict.fromkeys(sets, said[::-1])
    for result in (
        hans_eval.score(one, **options),
        hans_eval.compare(one, other, **options),
        hans_eval.table({"one\x1b": one, "other": other}, **options),
    ):
        text = result.render(form, details=True)
        assert "[2J" in text.replace("\\", "").replace("{[}", "[") and not {"\x1b", "\x9b", "\u202e"} & set(text)
