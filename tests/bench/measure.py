"""Printing a figure beside its target."""


class Results:
    def __init__(self):
        self.missed = []

    def show(self, what, figure, target="", holds=True):
        verdict = "" if not target else f"{target}: {'ok' if holds else 'MISSED'}"
        print(f"  {what:<44} {figure:<30} {verdict}".rstrip(), flush=True)
        if not holds:
            self.missed.append(what)
