"""`drover inventory import`, on files as spreadsheets really save them."""

import json

import pytest

SITE = 'nodes: [{names: "n[01-04],gpu-1-4", cpus: 1, memory: 1G}]\n'
CLEAN = """node,component,model,owner,purchased,warranty_ends
n[01-03],,R650,"Müller, K.",2024-03-01,2029-02-28
n04,,R750,Café lab,2023-11-25,2028-11-24
n04,gpu0,A100,,,2026-11-24
"""
SEMICOLONS = """Node;Component;Model;Owner;Purchased;Warranty ends
n01-n03;;R650;Müller, K.;01.03.2024;28.02.2029
n04;;R750;Café lab;25.11.2023;24.11.2028
n04;gpu0;A100;;;24.11.2026
"""
AMERICAN = """Hardware list,,,,,,
"Updated by Kim, in spring",,,,,,
,,,,,,
Warranty Expiration Date,Rack,Host Name,PI,Date of Purchase,Model #,Part
2/28/29,A1,N01 – N03,"Müller, K.",3/1/24,R650,
,,,,,,
11/24/28 12:00:00 AM,A2, n04.example.edu ,Café\xa0lab,11/25/23,"R750
",
"November 24, 2026",,,n/a,-,A100,gpu0
Four nodes in all,,,,,,
"""
TERMS = """hostname|component|model|owner|bought|Warranty (years)
n01, n02 and n03||R650|Müller, K.|45352|5
n04||R750|Café lab|25-Nov-23|5,0
"""
SAVED = {
    "bom, crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac lines": CLEAN.replace("\n", "\r").encode(),
    "windows-1252": ("sep=;\n" + SEMICOLONS).encode("cp1252"),
    "unicode text": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "big-endian": ("\ufeff" + SEMICOLONS).rstrip().encode("utf-16-be"),
    "american": AMERICAN.encode(),
}


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(SITE)


def load(cluster, content, *arguments, **options):
    (cluster.work / "in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return cluster.run("drover", "inventory", "import", "in.csv", *arguments, **options)


def exported(cluster, *fields):
    rows = json.loads(cluster.out("drover", "inventory", "export", "--json"))
    return [tuple(row[field] for field in fields) for row in rows]


def test_every_way_of_saving_gives_the_same_changes(cluster):
    clean = load(cluster, CLEAN, "--dry-run").stdout
    assert clean.splitlines()[-3:] == [
        'n04: model="R750" owner="Café lab" purchased="2023-11-25" warranty_ends="2028-11-24"',
        'n04 gpu0: added model="A100" warranty_ends="2026-11-24"',
        "Would change 4 nodes and 1 component.",
    ]
    for way, content in SAVED.items():
        assert load(cluster, content, "--dry-run").stdout == clean, way
    assert load(cluster, TERMS, "-n").stdout.splitlines()[:4] == clean.splitlines()[:4]
    assert set(exported(cluster, "model")) == {(None,)}
    warnings = load(cluster, AMERICAN).stderr
    assert "'Rack'" in warnings and "in.csv:10: the row is ignored" in warnings
    assert load(cluster, CLEAN).stdout == "Changed 0 nodes and 0 components.\n"


def test_an_ambiguous_date_needs_an_option_or_another_date(cluster):
    ambiguous = "node,purchased\nn01,2024-01-05\n\nn02,01/02/2024\n"
    refusal = load(cluster, ambiguous, check=False).stderr
    assert "in.csv:4: purchased: '01/02/2024' is ambiguous" in refusal
    for content, arguments, date in [
        (ambiguous, ["--date-order=mdy"], "2024-01-02"),
        (ambiguous, ["--date-order=dmy"], "2024-02-01"),
        (ambiguous + "n03,12/25/2024\n", [], "2024-01-02"),
        (ambiguous + "n03,25/12/2024\n", [], "2024-02-01"),
        (ambiguous.replace("purchased", "Purchased (DD/MM/YYYY)"), [], "2024-02-01"),
    ]:
        assert f'n02: purchased="{date}"' in load(cluster, content, "-n", *arguments).stdout
    mixed = ambiguous + "n03,25/12/2024\nn04,12/25/2024\n"
    assert "is ambiguous" in load(cluster, mixed, check=False).stderr
    assert "in.csv:6: purchased: '12/25/2024' is not a date in the order dmy" in load(
        cluster, mixed, "--date-order=dmy", check=False).stderr


def test_one_bad_row_keeps_the_whole_file_out(cluster):
    for content, message in [
        (CLEAN + "n09,,R1,,,\n", "in.csv:5: the site file has no node 'n09'"),
        (CLEAN + "n02,,R1,,,\n", "in.csv:5: model of n02 is 'R1' here, but 'R650' on line 2"),
        (CLEAN + "gpu-1-4,,,,2024-01-01,2023-01-01\n", "in.csv:5: gpu-1-4: warranty_ends is"),
        (CLEAN + "gpu-1-4,,,,Jun-24,\n", "in.csv:5: purchased: 'Jun-24' is not a whole date"),
        (CLEAN + 'gpu-1-4,,"R1,,,\nn01,,,,,\n', "in.csv:5: a quotation mark is unclosed"),
        (CLEAN + "gpu-1-4,,R1,Smith, J.,2024-01-01,2029-01-01\n", "in.csv:5: the row has 7 cells"),
        (CLEAN + ",,R1,x,,\n", "in.csv:5: the row names no node"),
        ("node,serial\nn01,1.23457E+11\n", "rounded it"),
        ("node,warranty end,warranty expiry\n", "could be the column warranty_ends"),
        ("a,b\n1,2\n", "has no header"),
        ("", "has no header"),
        (b"PK\x03\x04\x14\x00\x06\x00", "save a workbook as CSV"),
        ("node,note\nn01" + "," * 5000 + "x\n", "at most 1024 columns"),
        (b"x" * (17 << 20), "limit"),
    ]:
        done = load(cluster, content, check=False)
        assert done.returncode == 1 and message in done.stderr
    assert set(exported(cluster, "model")) == {(None,)}


def test_options_name_columns_encodings_and_rows_to_skip(cluster):
    content = "Rechner;Eigentümer;Notes\nn01;Dvořák;x\nswitch9;IT;\n".encode("cp1250")
    done = load(cluster, content, "--column=node=Rechner", "--column", "owner=Eigentümer",
                "--column=note=", "--encoding=windows-1250", "--skip-unknown")
    assert "lacks them: switch9" in done.stderr
    assert exported(cluster, "node", "owner", "note")[1] == ("n01", "Dvořák", None)


def test_an_export_is_imported_as_it_was(cluster, make_cluster):
    load(cluster, CLEAN)
    for arguments in (["extend", "n01", "--by=1y"],
                      ["extend", "n01", "--by=6m", "--reference=PO;2"],
                      ["set", "n02", '--note==1+1, "or so"', "--retires=2090-01-01 17:00"]):
        cluster.run("drover", "inventory", *arguments)
    text = cluster.out("drover", "inventory", "export")
    assert "2030-02-28|2030-08-31" in text and "\"'=1+1" in text
    other = make_cluster(SITE)
    assert not other.run("drover", "inventory", "import", "-", input=text).stderr
    assert other.out("drover", "inventory", "export") == text
