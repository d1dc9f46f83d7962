"""The manual against the product: commands, options, settings, messages, examples and links."""

import ast
import re
from pathlib import Path

import click
import pytest
from msgspec.inspect import StructType, type_info

from edge.cli import main
from edge.config import Config, load_config

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [*ROOT.glob("*.md"), ROOT / "calibration/README.md", *sorted(DOCS.glob("*.md"))]
REFERENCE = (DOCS / "reference.md").read_text()
COMMANDS = {name: main.get_command(click.Context(main), name) for name in main.list_commands(click.Context(main))}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def links(page):
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))
    }


def options_of(command):
    names = (name for param in command.params for name in (*param.opts, *param.secondary_opts))
    return {name for name in names if name.startswith("-")}


def settings_in(kind, section=""):
    """(section, key) of each setting under a type."""
    if isinstance(kind, StructType):
        for field in kind.fields:
            inner = list(settings_in(field.type, f"{section}.{field.name}".lstrip(".")))
            yield from inner or [(section, field.name)]
    for part in (*getattr(kind, "types", ()), *(getattr(kind, key, None) for key in ("type", "item_type"))):
        if part is not None:
            yield from settings_in(part, section)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_has_each_command_with_exactly_its_options(name):
    (row,) = re.findall(rf"(?m)^\| `edge {name}[ `].*", REFERENCE)
    shared = [re.search(rf"(?m)^\| \*{group}\* .*", REFERENCE)[0] for group in re.findall(r"\*(\w+)\*", row)]
    assert set(re.findall(r"`(-[\w-]+)`", " ".join([row, *shared]))) == options_of(COMMANDS[name])


def test_each_setting_is_on_the_page_that_the_reference_names_for_its_section():
    pages = {"": "reference.md"} | dict(re.findall(r"\[`\[([\w.]+)\]`\]\(([\w.-]+)", REFERENCE))
    settings = list(settings_in(type_info(Config)))
    assert ("conveyor.gates", "lead_ms") in settings
    assert [
        (section, key)
        for section, key in settings
        if f"`{key}`" not in (DOCS / (pages.get(section) or pages[section.partition(".")[0]])).read_text()
    ] == []


@each_page
def test_links_and_anchors_lead_somewhere(page):
    assert [
        (path.name, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ] == []


def test_the_readme_links_every_page():
    assert set(PAGES) - {path for path, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}


@each_page
def test_examples_use_real_commands_and_options(page):
    for name, rest in re.findall(r"(?m)(?:^ {4,}|`)edge ([a-z]+)([^`#|&\n]*)", page.read_text()):
        assert set(re.findall(r"(?<= )--?[a-z][\w-]*", rest)) <= options_of(COMMANDS[name]) | {"--help"}, name + rest


@each_page
def test_example_configs_load(page, tmp_path):
    for example in re.findall(r"(?ms)^```toml\n(.*?)^```", page.read_text()):
        (tmp_path / "example.toml").write_text(example)
        load_config(tmp_path / "example.toml")


def test_troubleshooting_quotes_what_the_product_says():
    nodes = (node for path in (ROOT / "edge").rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes())))
    said = "\n".join(node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    symptoms = re.findall(r"(?m)^\| ([^|]*)\|", prose(DOCS / "troubleshooting.md"))
    quotes = re.findall(r"`([^`]+)`", " ".join(symptoms))
    assert quotes
    assert [quote for quote in quotes if quote not in said] == []


@each_page
def test_the_benchmarks_that_are_named_exist(page):
    names = re.findall(r"\bbenchmarks[./](\w+)", page.read_text())
    assert [name for name in names if not (ROOT / f"benchmarks/{name}.py").exists()] == []
