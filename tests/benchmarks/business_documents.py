"""Print generated invoices, statements, orders and forms, and check what docflow reads of them.

    python -m tests.benchmarks.business_documents OUT [--count 40] [--seed 1]

Each document is HTML in a random style, printed by Chromium or by LibreOffice in turn. It passes if
every line item is a row of a table under its header, and every label is followed by its value.
"""

import argparse
import random
import re
import subprocess
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

import lxml.html

from docflow.model.elements import Category
from docflow.reading.programs import LIBREOFFICE
from tests.support.browser import chromium
from tests.support.reading import read

GOODS = [
    *("Oak plank, planed", "Brass hinge", "Delivery", "Annual service of the boiler", "Sealant"),
    *("Site survey", "Copper pipe 15 mm", "Labour (2 fitters)", "Skip hire", "Fence post"),
    "Repair of the north gate, including new bolts, a latch and two coats of weatherproof paint",
]
PAYEES = ["Card payment, fuel", "Salary", "Direct debit, water", "Transfer", "Rent", "Interest"]
QUESTIONS = ["Email", "Post", "Telephone", "Text message", "I own the property", "I keep pets"]


@dataclass
class Document:
    html: str = ""
    header: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    pairs: list = field(default_factory=list)


class Designer:
    """One document's style, and the parts that are written in it."""

    def __init__(self, chance, is_browser):
        self.chance, self.is_browser, self.document = chance, is_browser, Document()
        self.money = chance.choice(
            ["{:,.2f}", "${:,.2f}", "£{:,.2f}", "{:.2f} €", "EUR {:.2f}"]
        ).format
        self.date = chance.choice(
            ["{0:02}/03/2031", "{0} Mar 2031", "2031-03-{0:02}", "{0} March"]
        ).format
        self.rules = chance.choice(["grid", "rows", "header", "stripes", "band", "none"])
        self.padding, self.colon = chance.choice([2, 4, 8]), chance.choice(["", ":"])

    def cell(self, text, place, is_right):
        """`place` is the row's number, and 0 for the header."""
        style = f"padding:{self.padding}px;text-align:{'right' if is_right else 'left'};"
        style += "vertical-align:top;"
        if self.rules == "grid":
            style += "border:1px solid #888;"
        elif self.rules == "rows" or (self.rules == "header" and not place):
            style += "border-bottom:1px solid #444;"
        elif self.rules == "stripes" and place % 2 == 0:
            style += "background:#eee;"
        elif self.rules == "band" and not place:
            style += "background:#234;color:#fff;"
        tag, fit = "td" if place else "th", "nowrap" * (len(text) < 16)
        if is_right and not self.is_browser:  # LibreOffice would wrap a number.
            fit = 'width="130"'
        return f'<{tag} {fit} style="{style}">{escape(text)}</{tag}>'

    def table(self, header, rows, first_number):
        self.document.header, self.document.rows = header, rows
        head, *body = (
            "<tr>"
            + "".join(self.cell(t, place, at >= first_number) for at, t in enumerate(row))
            + "</tr>"
            for place, row in enumerate([header, *rows])
        )
        head = (
            f"<thead>{head}</thead>"
            if self.chance.random() < 0.5
            else head.replace("<th ", "<td ").replace("</th>", "</td>")
        )
        style = "border-collapse:collapse"
        return f'<table width="100%" style="{style}">{head}{"".join(body)}</table><br>'

    def labelled(self, pairs, align="left", may_stack=True):
        self.document.pairs += pairs
        form = self.chance.choice(["table", "table", "lines", "stacked"][: 3 + may_stack])
        if form == "lines":
            lines = "<br>".join(f"<b>{label}:</b> {value}" for label, value in pairs)
            return f'<p align="{align}">{lines}</p>'
        if form == "stacked":
            return "".join(f"<p><small>{label}</small><br>{value}</p>" for label, value in pairs)
        side, width = self.chance.choice(["left", "right"]), self.chance.choice([230, 300])
        rows = "".join(
            f'<tr><td>{k}{self.colon}</td><td align="{side}">{v}</td></tr>' for k, v in pairs
        )
        push = "margin-left:auto" if align == "right" else ""
        return f'<table width="{width}" style="{push}">{rows}</table><br>'

    def letterhead(self, title, pairs):
        address = "<p>Estuary Supplies Ltd<br>7 Chandlers Walk<br>Saltwick SW4 2PL</p>"
        if self.chance.random() < 0.4:
            return f"<h1>{title}</h1>{address}{self.labelled(pairs)}"
        cells = f'<td valign="top">{address}</td>'
        cells += f'<td valign="top" width="310">{self.labelled(pairs)}</td>'
        return f'<h1>{title}</h1><table width="100%"><tr>{cells}</tr></table><br>'

    def items(self, with_codes):
        rows = []
        for number in range(self.chance.choice([1, 2, 3, 5, 8, 70])):
            count, price = self.chance.randint(1, 24), self.chance.randint(100, 90_000) / 100
            row = [
                self.chance.choice(GOODS),
                str(count),
                self.money(price),
                self.money(count * price),
            ]
            rows.append([f"KT-{4100 + 7 * number}"] * with_codes + row)
        header = ["Code"] * with_codes + ["Description", "Qty", "Unit price", "Amount"]
        totals = [
            (name, self.money(self.chance.random() * 9000))
            for name in ("Subtotal", "VAT at 20%", "Total due")
        ]
        return self.table(header, rows, 1 + with_codes) + self.labelled(totals, "right", False)

    def invoice(self):
        pairs = [
            ("Invoice no.", "INV-40718"),
            ("Issued", self.date(3)),
            ("Due date", self.date(28)),
        ]
        return self.letterhead("Invoice", pairs) + self.items(False)

    def order(self):
        pairs = [("Order number", "88213"), ("Buyer", "Stores department"), ("Terms", "Net 30")]
        return self.letterhead("Purchase order", pairs) + self.items(True)

    def statement(self):
        rows, balance = [], 5000
        for number in range(self.chance.choice([4, 6, 12, 80])):
            amount, is_out = self.chance.randint(100, 50_000) / 100, self.chance.random() < 0.7
            balance += -amount / 9 if is_out else amount
            amounts = [self.money(amount), ""][:: 1 if is_out else -1]
            rows.append(
                [
                    self.date(1 + number % 28),
                    self.chance.choice(PAYEES),
                    *amounts,
                    self.money(balance),
                ]
            )
        width = self.chance.choice([4, 5])
        header = ["Date", "Details", "Paid out", "Paid in", "Balance"][:width]
        pairs = [("Account", "30417755"), ("Sort code", "20-41-07")]
        return self.letterhead("Statement", pairs) + self.table(
            header, [row[:width] for row in rows], 2
        )

    def form(self):
        html = "<h1>Application form</h1>" + self.labelled(
            [
                ("Business name", "Estuary Boatyard"),
                ("Start date", self.date(9)),
                ("Staff", "14"),
                ("Town", "Saltwick"),
            ]
        )
        end = self.chance.choice(["<br>", " &nbsp; &nbsp; "])
        html += "<p>How may we reach you?</p><p>"
        for question in QUESTIONS[: 6 if end == "<br>" else 3]:
            is_ticked = self.chance.random() < 0.5
            self.document.pairs.append(("☒" if is_ticked else "☐", question))
            box = (
                f'<input type="checkbox" {"checked" * is_ticked}>'
                if self.is_browser
                else "☒☐"[not is_ticked]
            )
            html += f"{box} {question}{end}"
        return html + "</p>"

    def design(self, kind):
        font = self.chance.choice(
            ["Liberation Sans", "Liberation Serif", "DejaVu Sans", "Liberation Mono"]
        )
        style = (
            f"body,td,th,p{{font-family:'{font}';font-size:{self.chance.choice([9, 10, 11])}pt}}"
        )
        closing = (
            "<p>Please quote our reference in any letter, and tell us at once of any mistake.</p>"
        )
        body = getattr(self, kind)() + closing
        self.document.html = (
            f'<!doctype html><meta charset="utf-8"><style>{style}</style><body>{body}'
        )
        return self.document


def faults(document, file):
    reading = read(file)
    found = set()
    for html in reading.of(Category.TABLE):
        rows = [
            [cell.text_content() for cell in row] for row in lxml.html.fromstring(html).iter("tr")
        ]
        if document.header in rows:
            found.update(map(tuple, rows))
    missing = [f"row {row}" for row in document.rows if tuple(row) not in found]
    text = re.sub(r"</t[dh]>(<t[dh][^>]*></t[dh]>)*<t[dh][^>]*>|<br/?>", " ", reading.text)
    for label, value in document.pairs:
        if not re.search(rf"{re.escape(label)}:?\s+{re.escape(value)}", text):
            missing.append(f"pair {label} {value}")
    return missing + [f"warning {warning.code}" for warning in reading.notices]


def print_all(sources):
    """Print the pages at even places with Chromium, and the others with LibreOffice."""
    with chromium() as browser:
        page = browser.new_page()
        margin = dict.fromkeys(("top", "right", "bottom", "left"), "18mm")
        for source in sources[::2]:
            page.set_content(source.read_text("utf-8"))
            page.pdf(
                path=source.with_suffix(".pdf"), format="A4", margin=margin, print_background=True
            )
    folder = sources[0].parent
    command = [
        LIBREOFFICE.locate(),
        f"-env:UserInstallation={(folder / 'profile').as_uri()}",
        "--headless",
    ]
    command += [
        "--infilter=HTML (StarWriter)",
        "--convert-to",
        "pdf",
        "--outdir",
        folder,
        *sources[1::2],
    ]
    subprocess.run(command, check=True, capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    documents = {}
    for number in range(arguments.count):
        kind = ("invoice", "statement", "order", "form", "invoice")[number // 2 % 5]
        source = arguments.out.resolve() / f"{arguments.seed}-{number:02}-{kind}.html"
        designer = Designer(random.Random(source.name), is_browser=number % 2 == 0)
        documents[source] = designer.design(kind)
        source.write_text(documents[source].html, "utf-8")
    if not all(source.with_suffix(".pdf").exists() for source in documents):
        print_all(list(documents))
    results = {
        source: faults(each, source.with_suffix(".pdf")) for source, each in documents.items()
    }
    for source, found in results.items():
        if found:
            print(f"{source.stem}: {len(found)} wrong, such as {found[0]}")
    print(
        f"{sum(not found for found in results.values())} of {len(results)} are read without a fault"
    )


if __name__ == "__main__":
    main()
