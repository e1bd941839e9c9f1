from docflow.text.symbol_fonts import map_symbol_font


def test_the_circled_numbers_of_wingdings_keep_their_values():
    assert map_symbol_font("\uf081\uf08a\x8c\x95", "Wingdings") == "①⑩❶❿"
