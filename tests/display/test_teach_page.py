import pytest

from tests.display.test_journey import Technician
from tests.display.test_teach_routes import png


def counts(site):
    product = site.display.teaching.product("beans")
    return {each.name: each.count for each in product.classes}, product.pile


@pytest.fixture
def user(site, tablet):
    site.display.teaching.create("beans", "parts")
    site.log_in(tablet)
    tablet.goto(f"{site.url}/#teach?product=beans")
    return Technician(tablet)


def test_sorted_folders_are_paged_fixed_and_the_fix_undone(site, user, tmp_path):
    for shade, folder in enumerate(["good/monday"] * 50 + ["<split>", "."]):
        (tmp_path / "sorted" / folder).mkdir(parents=True, exist_ok=True)
        (tmp_path / "sorted" / folder / f"{shade}.png").write_bytes(png(4 * shade))
    user.page.get_by_label("Name them after their folders").check()
    user.page.locator("input[webkitdirectory]").set_input_files(tmp_path / "sorted")
    user.tap("Upload")
    user.sees("52 added.")
    assert counts(site) == ({"<split>": 1, "good": 50}, 1)

    user.step("Review")
    user.page.locator(".class-name", has_text="good").tap()
    user.tap("Older")
    user.sees("49 to 50 of 50")
    for at in (0, 1):
        user.page.locator(".tile").nth(at).tap()
    user.sees("2 chosen", "chosen")
    user.tap("<split>")
    user.sees("2 named <split>.")
    user.page.locator(".tile").nth(47).wait_for()  # the page that has emptied gives way to the one before
    assert counts(site) == ({"<split>": 3, "good": 48}, 1)
    user.tap("Undo")
    user.sees("1 to 48 of 50")
    assert counts(site) == ({"<split>": 1, "good": 50}, 1)


def test_training_says_what_it_lacks(site, user):
    site.display.teaching.add_upload("beans", "a.png", png(9), "split")
    user.step("Train")
    user.tap("Start training")
    user.sees("No class passes")
    user.step("Go live")
    user.sees("There is no recipe yet.")
