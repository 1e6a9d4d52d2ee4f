"""The numbers and types that travel or are stored, as lines of text. Run, it adds to RECORD."""

import re
import subprocess
import sys

import wire
from harness import REPOSITORY

RECORD = REPOSITORY / "tests/formats/schema.txt"
C_ENUMS = {"err_code": "base/err.h", "record_kind": "model/changes.h",
           "change_kind": "model/changes.h"}
# Numbered as in protobuf's descriptor.proto, like the fields that are read below.
TYPES = dict(enumerate("double float int64 uint64 int32 fixed64 fixed32 bool string group message "
                       "bytes uint32 enum sfixed32 sfixed64 sint32 sint64".split(), 1))
REPEATED = 3


def all_of(message, number):
    return [value for found, _, value in wire.fields(message) if found == number]


def enum_lines(prefix, enum):
    name = prefix + wire.unpack(enum)[1].decode()
    for value in map(wire.unpack, all_of(enum, 2)):
        yield f"{name} {value[2]} {value[1].decode()} value"


def message_lines(prefix, message):
    name = prefix + wire.unpack(message)[1].decode()
    oneofs = [wire.unpack(oneof)[1].decode() for oneof in all_of(message, 8)]
    for field in map(wire.unpack, all_of(message, 2)):
        words = [name, str(field[3]), field[1].decode(), TYPES[field[5]]]
        words += [field[6].decode().lstrip(".")] if 6 in field else []
        words += ["repeated"] if field[4] == REPEATED else []
        words += ["in", oneofs[field[9]]] if 9 in field else []
        yield " ".join(words)
    for inner in all_of(message, 3):
        yield from message_lines(name + ".", inner)
    for enum in all_of(message, 4):
        yield from enum_lines(name + ".", enum)


def c_enum_values(name, sources=REPOSITORY / "src"):
    text = re.sub(r"/\*.*?\*/", "", (sources / C_ENUMS[name]).read_text(), flags=re.S)
    values, number = {}, -1
    for member, given in re.findall(r"(\w+)(?: = (\w+))?", text.split(f"enum {name} {{")[1]
                                    .partition("}")[0]):
        number = values[given] if given in values else int(given or number + 1)
        values[member] = number
    return values


def lines_of(sources=REPOSITORY / "src"):
    """Each is: the message or enum, the number, the name, the type."""
    names = [str(path.relative_to(sources)) for path in sources.glob("model/*.proto")]
    compiled = subprocess.run(["protoc-c", "--descriptor_set_out=/dev/stdout", *names],
                              cwd=sources, check=True, stdout=subprocess.PIPE).stdout
    lines = {f"{name} {number} {member} value"
             for name in C_ENUMS for member, number in c_enum_values(name, sources).items()}
    for file in all_of(compiled, 1):
        lines.update(line for message in all_of(file, 4) for line in message_lines("", message))
        lines.update(line for enum in all_of(file, 5) for line in enum_lines("", enum))
    return lines


def broken_by(lines):
    return sorted(set(RECORD.read_text().splitlines()) - lines)


def update():
    lines = lines_of()
    if broken := broken_by(lines):
        sys.exit("\n".join(["The schema may only grow, and these are gone or changed:", *broken]))
    ordered = sorted(lines, key=lambda line: (line.split()[0], int(line.split()[1]), line))
    RECORD.write_text("".join(line + "\n" for line in ordered))


if __name__ == "__main__":
    update()
