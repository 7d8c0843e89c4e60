"""Fills in the forms that add results as a person does, by the words on the page."""

import html
import re
from html.parser import HTMLParser


class _Controls(HTMLParser):
    """The values that a form would send, and the name of the control under each label."""

    def __init__(self, text):
        super().__init__()
        self.sent, self.names = {}, {}
        self._label = self._open = self._name = None
        self.feed(text[text.index('class="edit"') :])

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if tag == "legend" or (tag == "label" and "for" in found):
            self._open, self._label = "label", ""
        elif tag in ("input", "select", "textarea"):
            self._name, self._open = found["name"], tag
            if found.get("type") != "hidden":
                self.names[self._label] = self._name
            if found.get("type") != "radio" or "checked" in found:
                self.sent[self._name] = found.get("value", "")
        elif tag == "option" and "selected" in found:
            self.sent[self._name] = found["value"]

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        if self._open == "label":
            self._label += data
        elif self._open == "textarea":
            self.sent[self._name] += data


class Filling:
    def __init__(self, client, path="/measure", **query):
        self._send = lambda data: client.send("POST", path, query, data=data)
        self.page = client.get(path, **query)

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]+>", "", self.page.text.partition("</head>")[2])).split())

    @property
    def echo(self):
        return self.text.partition("What will be saved")[2]

    @property
    def answers(self):
        """The answer that stands under each label."""
        form = _Controls(self.page.text)
        return {label: form.sent.get(name, "") for label, name in form.names.items()}

    def send(self, answers=None, then="count"):
        """Give the answers whose keys are part of a label on the page, and press a button."""
        form = _Controls(self.page.text)
        typed = {
            name: answer
            for words, answer in (answers or {}).items()
            for label, name in form.names.items()
            if words in label
        }
        self.page = self._send(form.sent | typed | {"then": then})
        return self

    def fill(self, answers):
        """Answer questions as they appear, until the counts are shown or no more appear."""
        asked = None
        while asked != (asked := set(self.answers)) and not self.send(answers).echo:
            pass
        return self

    def save(self, answers=None):
        return self.send(answers, then="save")
