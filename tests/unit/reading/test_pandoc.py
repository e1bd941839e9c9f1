import pytest

from tests.support.reading import read


def codes(reading):
    return [notice.code for notice in reading.notices]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.org", "* A :x:noexport:\nsecret\n** B\nsecret\n* C\nopen"),
        ("a.org", "* C\nopen\n** TODO [#A] COMMENT secret\n*** B\nsecret"),
        ("a.org", "#+TODO: WAIT(w)\n* WAIT COMMENT A\nsecret\n* C\nopen"),
        ("a.org", "#+EXCLUDE_TAGS: mine\n* A :mine:\nsecret\n* C\nopen"),
        ("a.rst", ".. only:: internal\n\n   secret\n\nopen"),
        ("a.adoc", "ifdef::internal[]\nsecret\nendif::[]\n\nopen"),
        ("a.adoc", ":a: 2\n\nifndef::a[secret]\nifeval::[{a} > 10]\nsecret\nendif::[]\n\nopen"),
        ("a.tex", r"open \textcolor{white}{secret} {\color{white}secret}"),
    ],
)
def test_what_the_author_hid_is_left_out_with_a_warning_unless_it_is_asked_for(name, text):
    reading, kept = read(name, text), read(name, text, hidden="keep")

    assert "open" in reading.text
    assert ("secret" in reading.text, codes(reading)) == (False, ["hidden-text"])
    assert (kept.text.count("secret"), kept.notices) == (text.count("secret"), [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.org", "* COMMENTS on :noexport: tags\n* A COMMENT\n* B :ARCHIVE:\nopen"),
        ("a.org", "# remark\n#+begin_comment\nremark\n#+end_comment\nopen"),
        ("a.rst", ".. remark\n\n.. only:: html or draft\n\n   open"),
        ("a.adoc", "////\nremark\n////\n\n[comment]\nremark\n\nIt is\n// remark\nopen"),
        ("a.adoc", ":a:\n\nifdef::a,b[]\nopen\nendif::[]\nifdef::b[]\n:c: remark\nendif::[]"),
        ("a.tex", "% remark\n\\iffalse remark \\fi \\begin{comment}\nremark\n\\end{comment}\nopen"),
        ("a.tex", r"\begin{tabular}{l}\cellcolor{black}\textcolor{white}{open}\end{tabular}"),
    ],
)
def test_a_comment_needs_no_warning_and_takes_no_text_with_it(name, text):
    reading = read(name, text)

    assert ("open" in reading.text, "remark" in reading.text, reading.notices) == (True, False, [])


@pytest.mark.parametrize(
    ("name", "include"),
    [
        ("a.tex", r"\input{FILE}"),
        ("a.tex", r"\input FILE"),
        ("a.tex", r"\include{FILE}"),
        ("a.tex", r"\lstinputlisting{FILE}"),
        ("a.tex", r"\verbatiminput{FILE}"),
        ("a.tex", r"\inputminted{c}{FILE}"),
        ("a.tex", r"\bibliography{FILE}"),
        ("a.adoc", "include::FILE[]"),
        ("a.adoc", "ifndef::a[include::FILE[]]"),
        ("a.adoc", "----\ninclude::FILE[lines=1]\n----"),
        ("a.org", '#+INCLUDE: "FILE"'),
        ("a.rst", ".. include:: FILE"),
        ("a.rst", ".. literalinclude:: FILE"),
        ("a.rst", ".. raw:: html\n   :file: FILE"),
    ],
)
def test_another_file_is_named_and_never_read(name, include, tmp_path):
    (other := tmp_path / "other.tex").write_text("secret")

    reading = read(name, f"Before\n\n{include.replace('FILE', str(other))}\n\nAfter\n")

    assert (reading.texts, codes(reading)) == (["Before", "After"], ["include-skipped"])
    assert str(other) in reading.notices[0].message


def test_a_local_package_is_never_read(tmp_path):
    (tmp_path / "mine.sty").write_text(r"\newcommand{\site}{secret}")

    reading = read(
        "a.tex", rf"\usepackage{{{tmp_path}/mine}}\begin{{document}}At \site\end{{document}}"
    )

    assert (reading.text, codes(reading)) == (r"At \site", ["markup-skipped"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tex", r"\begin{itemize} \item Do not {swim"),
        ("a.org", "see [[link and *pear or /plum and _fig\n" * 20 + "Do not swim"),
    ],
)
def test_markup_that_pandoc_fails_on_or_is_slow_over_is_read_as_text(name, text):
    reading = read(name, text)

    assert (reading.text, codes(reading)) == (text, ["read-as-text"])


@pytest.mark.parametrize(
    ("latex", "shown"),
    [
        (r"\noindent{Do not} swim \vspace{1cm}{\Large here}\index{a}.", "Do not swim here."),
        ("Word%\ns, 40\\% % remark\nless", "Words, 40% less"),
        (r"\fbox{a} \makebox[2cm]{b} \resizebox{2cm}{!}{c} \phantom{x}", "a b c"),
        (r"may \sout{not} \deleted{ever} \replaced{6}{5}", "may ~~not~~ ~~ever~~ 6 ~~5~~"),
        (r"\SI{3.5}{\metre\per\second}, \num{1e-3}", "3.5 m s⁻¹, 1 × 10⁻³"),
        (r"\textminus 3\texttimes\nicefrac{1}{2}\today", "−3×1/2"),
        (r"\begin{enumerate}[nosep,start=3,label=\roman*.]\item Dig\end{enumerate}", "iii. Dig"),
        (r"\begin{enumerate}\setcounter{enumi}{4}\item Dig\end{enumerate}", "5. Dig"),
        (r"\setcounter{section}{3}\section{Flow}", "4 Flow"),
        (r"\author{\begin{tabular}{cc}Ann&Bo\end{tabular} \And Cy}", "Ann Bo Cy"),
        (r"5\textendash 9\dag\space a\textunderscore b", "5–9† a_b"),
        (r"Do \if0 not \fi swim", "Do swim"),
        (r"\begin{keywords}Weirs\end{keywords}", "Weirs"),
        (r"\documentclass{article} Begun elsewhere\end{document} Draft", "Begun elsewhere"),
        ("\\documentclass{article}\\begin\n{document} Cut short", "Cut short"),
        (r"3rd ed.\hskip 1em plus 0.5em minus 0.4em\relax Harlow", "3rd ed. Harlow"),
        (r"\frame<2>[plain]{\frametitle{Plan} Dig \url|a.org/%41|}", "Plan Dig a.org/%41"),
        (r"\begin{CCSXML}<id>1</id>\end{CCSXML}\received[revised]{May}", "revised May"),
        (r"\newcommand{\note}[1]{(#1)}\note{mine}", "(mine)"),
        (r"\verb|\cite{a} %| and \url{http://a/%41}", r"\cite{a} % and http://a/%41"),
        (r"\cite[p.~3]{a_b} \citep[see][]{c, d}", "[a_b, p. 3] [see c, d]"),
        (r"\begin{itemize}\small\item[Not] allowed\end{itemize}", "Not allowed"),
        (r"\begin{enumerate}[label=(\alph*)]\item Dig\end{enumerate}", "a. Dig"),
        (r"\begin{frame}<2>{Plan}\only<2>{Dig}\note{Slowly}\end{frame}", "Plan Dig Notes: Slowly"),
        (
            r"Write to \email{a@example.org} now\footnote{Ibid.}",
            "Write to a@example.org now¹ 1. Ibid.",
        ),
    ],
)
def test_latex_reads_as_it_is_typeset(latex, shown):
    reading = read("a.tex", latex)

    assert (" ".join(reading.text.split()), reading.notices) == (shown, [])


def test_an_unknown_latex_command_gives_its_words_and_a_warning():
    latex = r"It is \key{\vital{not}} \pair{at}{all} safe.\begin{aside}[Mind this] Ice.\end{aside}"

    reading = read("a.tex", latex)

    assert reading.texts == ["It is not at all safe.", "Mind this", "Ice."]
    assert codes(reading) == ["markup-skipped"] * 4


def test_a_latex_title_that_cannot_be_parsed_stays_as_markup():
    title = r"\title{Weirs \begin{center} and locks}"

    reading = read(
        "a.tex", rf"\documentclass{{article}}{title}\begin{{document}}Go\end{{document}}"
    )

    assert (reading.texts, codes(reading)) == ([title, "Go"], ["read-as-text"])


def test_only_the_latex_passages_that_cannot_be_parsed_stay_as_markup():
    heading, box = (
        r"\defbibheading{a}[b]{\chapter*{#1}}",
        "\\begin{center}\nnot #1\n\n\\end{center}",
    )
    latex = (
        f"\\documentclass{{article}}\n\\title{{Weirs}}\n\\begin{{document}}\n\\section{{Flow}}\n\n"
        f"{heading}\n\nIt is \\emph{{fast}}.\n{box}\n\nEnd\n\\end{{document}}"
    )

    reading = read("a.tex", latex)

    assert reading.texts == ["Weirs", "1 Flow", heading, "It is fast.", box, "End"]
    assert codes(reading) == ["read-as-text"]


def test_latex_keeps_its_title_page_and_ignores_the_settings():
    latex = r"""\documentclass{article}\geometry{a4paper}\title{Weirs}\author{Ann \and Bo}
        \affiliation{Mill College}\keywords{water}
        \begin{document}\maketitle\begin{abstract}We measure.\end{abstract}\end{document}"""

    reading = read("a.tex", latex)

    assert reading.texts == [
        *("Weirs", "Ann", "Bo", "Mill College", "Keywords: water", "Abstract", "We measure.")
    ]
    assert reading.notices == []


def test_latex_references_give_the_numbers_of_their_targets():
    latex = r"""\section{Flow}\subsection{Rate}\label{s}
        \begin{figure}\caption{Weir}\end{figure}\begin{figure}\caption{Wheel}\label{f}\end{figure}
        \begin{align}a &= \begin{cases}1\\2\end{cases}\\ b \nonumber\\ c\label{e}\end{align}
        \appendix\section{Data}\label{a}
        See \ref{s}, \autoref{f}, \eqref{e}, \ref{a}, \nameref{s}, \ref{lost} and \cite{reed}.
        \begin{thebibliography}{9}\bibitem{lee} Lee. \bibitem{reed} Reed.\end{thebibliography}"""

    *before, formula, appendix, sentence, _, _, last = read("a.tex", latex).texts

    assert before == ["1 Flow", "1.1 Rate", "Figure 1: Weir", "Figure 2: Wheel"]
    assert (r"c\tag{2}" in formula, appendix, last) == (True, "A Data", "[2] Reed.")
    assert sentence == "See 1.1, Figure 2, (2), A, Rate, [lost] and [2]."


def test_a_latex_table_may_use_the_columns_and_rules_of_packages():
    latex = r"""\begin{longtable}{@{}l*{2}{S[table-format=2.1]}}
        Month & \multicolumn{2}{c}{Turns}\\ \endfirsthead Month & & \\ \endhead\noalign{}
        \cmidrule(lr){2-3} \multirow{2}{*}{May} & 1.5 & \makecell{2}\\ & 3 & 4\end{longtable}"""

    assert read("a.tex", latex).rows == [["Month", "Turns"], ["May", "1.5", "2"], ["3", "4"]]


def test_a_span_in_a_table_of_an_unknown_kind_gives_its_words_and_no_figure():
    latex = r"""\begin{grid}\multicolumn{2}{c}{Sum}\end{grid}
        \begin{tabular}{lll}a&b&c\\* \multicolumn{2}{c!{\vrule}}{May}&3\end{tabular}"""

    words, table = read("a.tex", latex).texts

    assert (words, '<td colspan="2">May</td><td>3' in table) == ("Sum", True)


@pytest.mark.parametrize(
    ("asciidoc", "texts"),
    [
        ("= Bells\nAnn Lee\n\nText", ["Bells", "Ann Lee", "Text"]),
        ("Bells\n=====\n\nRopes\n-----\n\n----\nmake\n----", ["Bells", "Ropes", "make"]),
        (":v: 1\n\nOld {v}\n\n:v: 2\nNew {v}\n\n----\n${v}\n----", ["Old 1", "New 2", "${v}"]),
        ("May [.line-through]#not# use C++ or C++", ["May ~~not~~ use C++ or C++"]),
        ("= Bells\n:Author: Ann\n\nBy {Author}", ["Bells", "Ann", "By Ann"]),
        ("Don't run 'make'\n\n  g++ 'a.cc'", ["Don’t run 'make'", "g++ 'a.cc'"]),
        ("[WARNING]\n.Ice\n====\nSlow\n====", ["Warning: Ice", "Slow"]),
        ("See <<r>>\n\n* [[[r]]] Reed", ["See [r]", "[r] Reed"]),
        ("See <<t>>\n\n[#t]\n.Turns\n----\n// 4\n----", ["See Turns", "Turns", "// 4"]),
    ],
)
def test_asciidoc_reads_as_it_is_rendered(asciidoc, texts):
    reading = read("a.adoc", asciidoc)

    assert (reading.texts, reading.notices) == (texts, [])


@pytest.mark.parametrize("columns", ['"2"', "2", '"1,3"', '"2*"'])
def test_an_asciidoc_table_has_the_columns_that_it_declares(columns):
    table = f"[cols={columns}]\n|===\n|a\n|b\n|1\n|2\n|==="

    assert read("a.adoc", table).rows == [["a", "b"], ["1", "2"]]


def test_rst_markup_may_stand_beside_a_no_break_space():
    assert read("a.rst", "Un\xa0**mot**\xa0: oui").text == "Un mot : oui"
