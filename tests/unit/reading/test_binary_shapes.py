from struct import pack

from docflow.reading.office import binary_shapes
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.slides.converted import has_lost_objects
from docflow.reading.source import Source

TEXT, FILL = (0x80, 1), (0x181, 0xFFFFFF)
HIDDEN, SHOWN = (0x3BF, 0x20002), (0x3BF, 0)


def container(kind, *records):
    return pack("<HHI", 15, kind, sum(map(len, records))) + b"".join(records)


def shape(*properties):
    header = pack("<HHI", 16 * len(properties) + 3, 0xF00B, 6 * len(properties))
    return container(0xF004, header, *(pack("<HI", *each) for each in properties))


def group(flags, *members):
    return container(0xF003, shape(flags), *members)


def test_only_the_members_of_a_hidden_group_are_hidden():
    def slide(first, second):
        hidden = group(HIDDEN, shape(TEXT, first), group(second, shape(TEXT, second, FILL)))
        return group(SHOWN, hidden, shape(TEXT, FILL))

    assert binary_shapes.with_members_hidden(slide(FILL, SHOWN)) == slide(HIDDEN, HIDDEN)


def test_a_hidden_shape_is_a_loss_only_if_it_has_content():
    shapes = [shape(TEXT, HIDDEN), shape(FILL, HIDDEN), shape(TEXT, SHOWN)]
    assert list(map(binary_shapes.has_hidden_content, shapes)) == [True, False, False]


def test_a_hidden_shape_can_be_shown():
    assert binary_shapes.with_all_shown(shape(TEXT, HIDDEN)) == shape(TEXT, SHOWN)


def test_a_powerpoint_4_file_is_not_damaged_for_lack_of_later_streams(tmp_path):
    (path := tmp_path / "old.ppt").write_bytes(write_compound_file({"PP40": b"1"}))
    assert not has_lost_objects(Source(path, path.name, tmp_path), [])
