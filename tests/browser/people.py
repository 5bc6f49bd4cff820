"""What a person does in a browser, by the words on the page."""

import os
import re
import time
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PASSWORD = "correct-horse-battery"
PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 720}
AXE = Axe().axe_script
SERIOUS = """async (only) => {
  const found = await axe.run({resultTypes: ["violations"], preload: false, ...only});
  return found.violations
    .filter(rule => ["serious", "critical"].includes(rule.impact))
    .map(rule => `${rule.id}: ${rule.nodes.slice(0, 3).map(node => node.html.slice(0, 150))}`);
}"""
BROKEN_IMAGES = """async () => {
  await Promise.allSettled([...document.images].map(image => image.decode()));
  return [...document.images].filter(image => !image.naturalWidth).map(image => image.src);
}"""


class Person:
    def __init__(self, page):
        self.page = page
        self.faults = []  # errors of the browser or the server, which end a story at once
        self.flaws = []  # what `look` found, which fails it at its end
        page.on(
            "console",
            lambda note: (
                note.type == "error" and self.faults.append(f"{note.text} {note.location}")
            ),
        )
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("response", lambda reply: reply.status >= 500 and self.faults.append(reply.url))
        page.on("dialog", lambda dialog: dialog.accept())

    def go(self, address):
        self.page.goto(address)
        return self

    def control(self, name):
        """The link or button of that name, in the page's content before its frame."""
        link, button = (self.page.get_by_role(r, name=name, exact=True) for r in ("link", "button"))
        found = link.or_(button)
        inside = found.and_(self.page.locator("main *"))
        return (inside if inside.count() else found).first

    def address_of(self, link):
        return self.control(link).get_attribute("href")

    def click(self, *names):
        """Follow links and press buttons, each of which loads a page."""
        for name in names:
            with self.page.expect_navigation():
                self.control(name).click()
            assert not self.faults, self.faults
        return self

    def fill(self, values, under=None):
        """Set fields by label: text, a choice, a tick, or files given as {name: content}."""
        part = self.page.locator("section", has_text=under) if under else self.page
        for label, value in values.items():
            labelled = part.get_by_label(re.compile(rf"^\s*{re.escape(label)}:?\s*$"))
            field = labelled.and_(self.page.locator("input, select, textarea")).first
            if isinstance(value, bool):
                field.set_checked(value)
            elif isinstance(value, dict):
                field.set_input_files(
                    [{"name": n, "mimeType": "text/plain", "buffer": c} for n, c in value.items()]
                )
            elif field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(label=value)
            else:
                field.fill(value)
        return self

    def tick(self, *parts):
        """Tick the boxes whose labels hold these words."""
        for part in parts:
            self.page.get_by_label(part).first.check()
        return self

    def give_details(self, name):
        email = f"{name}@example.org"
        return self.fill({"Full name": name.capitalize(), "Email": email, "Password": PASSWORD})

    def download(self, name):
        with self.page.expect_download() as started:
            self.control(name).click()
        return Path(started.value.path()).read_bytes()

    def sees(self, *texts):
        """Wait, with no reload, until the page says this."""
        for text in texts:
            expect(self.page.locator("body")).to_contain_text(text, use_inner_text=True)
        return self

    def no_longer_sees(self, text):
        expect(self.page.locator("body")).not_to_contain_text(text, use_inner_text=True)
        return self

    def rows(self):
        """The cells of the page's first table, each by its first line."""
        return self.page.locator("tbody").first.evaluate(
            "body => [...body.rows].map(row => [...row.cells].map("
            "cell => cell.innerText.split('\\n')[0].trim()))"
        )

    def look(self):
        """Check the page as it stands: accessible in light and dark, and no wider than a phone."""
        if os.environ.get("DATABASE_URL"):  # the run on SQLite checks the same pages
            return self
        page = self.page
        page.evaluate(AXE)
        faults = page.evaluate(BROKEN_IMAGES) + page.evaluate(SERIOUS, {})
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size(PHONE)
        page.evaluate("document.getAnimations().forEach(fading => fading.finish())")
        faults += page.evaluate(SERIOUS, {"runOnly": ["color-contrast", "link-in-text-block"]})
        if (width := page.evaluate("document.documentElement.scrollWidth")) > PHONE["width"]:
            faults.append(f"it is {width} pixels wide on a phone")
        if folder := os.environ.get("SCREENSHOTS"):
            self._keep(folder)
        page.emulate_media(color_scheme="light")
        page.set_viewport_size(DESKTOP)
        self.flaws += [f"{page.url}: {fault}" for fault in faults]
        return self

    def _keep(self, folder):
        page = self.page
        name = f"{time.time():.1f}{urlsplit(page.url).path.replace('/', '-')[:80]}"
        for size, scheme in product((PHONE, DESKTOP), ("dark", "light")):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            path = f"{folder}/{name}-{size['width']}-{scheme}.png"
            page.screenshot(path=path, full_page=True, caret="initial", animations="disabled")
