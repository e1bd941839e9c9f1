"""MathML on one line: its author's TeX where that is given."""

from selectolax.lexbor import LexborNode as Node

from docflow.text.superscripts import subscript, superscript


def formula(node: Node) -> str:
    tex = node.css_first('annotation[encoding*="tex" i]')
    return ((tex.text() if tex else node.attrs.get("alttext")) or _linear(node)).strip()


def _linear(node: Node) -> str:
    parts = [_linear(child) for child in node.iter() if child.is_element_node]
    match node.tag, parts:
        case "semantics", [shown, *_]:
            return shown
        case "msup" | "mover", [base, above]:
            return base + superscript(above)
        case "msub" | "munder", [base, below]:
            return base + subscript(below)
        case "msubsup" | "munderover", [base, below, above]:
            return base + subscript(below) + superscript(above)
        case "mfrac", [above, below]:
            return f"({above})/({below})"
        case "msqrt" | "mroot", [radicand, *rest]:
            is_root = node.tag == "mroot"
            return (
                f"{superscript(''.join(rest))}√({radicand})" if is_root else f"√({''.join(parts)})"
            )
        case "mfenced" | "mtr" | "mtable", _:
            return f"({', '.join(parts)})"
    return "".join(parts) if parts else node.text().strip()
