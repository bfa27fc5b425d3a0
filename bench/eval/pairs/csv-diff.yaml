repo: simonw/csv-diff
commit: 89e27428ca5f0a44ec534b8f9e6e2004e8f4e8da
setup: python3 -m venv .venv && .venv/bin/pip install pytest==8.3.4 click==8.1.7 dictdiffer==0.9.0
check: .venv/bin/python -m pytest -q -p no:cacheprovider
interpreter: .venv/bin/python -
tasks:
  - id: diff-duplicate-keys
    kind: one-path
    request: >-
      If two rows of an input file have the same --key value, the later one silently replaces the earlier and the diff
      is misleading. Make that an error: exit non-zero with a short message naming the file and the repeated value, no
      traceback. Nothing should change when no key is given.
    fault: >-
      JSON input still drops rows with a repeated key in silence.
    both:
      csv_diff/__init__.py:7,0: |+
        class DuplicateKeyError(ValueError):
            "Two rows have the same value in the key column"


        def _check_unique(rows, key):
            seen = set()
            for row in rows:
                if row[key] in seen:
                    raise DuplicateKeyError("duplicate {} {!r}".format(key, row[key]))
                seen.add(row[key])


      csv_diff/__init__.py:21,0: |2
                _check_unique(rows, key)
      csv_diff/cli.py:3,1: |
        from . import DuplicateKeyError, load_csv, load_json, compare, human_text
      csv_diff/cli.py:60,1: |2
            def load_or_exit(filename):
                try:
                    return load(filename)
                except DuplicateKeyError as e:
                    raise click.ClickException("{}: {}".format(filename, e))

            diff = compare(load_or_exit(previous), load_or_exit(current), show_unchanged)
      tests/test_cli.py:237,0: |


        def test_duplicate_keys(tmpdir):
            one = tmpdir / "one.csv"
            one.write(ONE)
            two = tmpdir / "two.csv"
            two.write(ONE + "\n2,Bailey,1")
            result = CliRunner().invoke(cli.cli, [str(one), str(two), "--key", "id"])
            assert 1 == result.exit_code
            assert "Error: {}: duplicate id '2'\n".format(two) == result.output
            assert 0 == CliRunner().invoke(cli.cli, [str(one), str(two)]).exit_code
    right:
      csv_diff/__init__.py:36,0: |2
                _check_unique(raw_list, key)
    wrong: {}
    heldBack: |
      import io
      import pytest
      from csv_diff import load_json
      pytest.raises(ValueError, load_json, io.StringIO('[{"id": 1, "a": 1}, {"id": 1, "a": 2}]'), key="id")

  - id: diff-ignore
    kind: unwired-option
    request: >-
      Our exports have updated_at and etag columns that change on every row and drown the real changes. Add an --ignore
      COLUMN option, which can be repeated, that leaves those columns out of the comparison and the output altogether.
      The --key column is always kept.
    fault: >-
      load_json takes the option, but the command never passes it, so --ignore does nothing with --format=json.
    both:
      csv_diff/__init__.py:7,1: |
        def _drop_columns(rows, ignore, key):
            dropped = set(ignore) - {key} if key else set(ignore)
            return [{k: v for k, v in row.items() if k not in dropped} for row in rows]


        def load_csv(fp, key=None, dialect=None, ignore=()):
      csv_diff/__init__.py:20,0: |2
            rows = _drop_columns(rows, ignore, key)
      csv_diff/__init__.py:29,1: |
        def load_json(fp, key=None, ignore=()):
      csv_diff/__init__.py:32,0: |2
            raw_list = _drop_columns(raw_list, ignore, key)
      csv_diff/cli.py:45,1: |
        @click.option(
            "--ignore",
            metavar="COLUMN",
            multiple=True,
            help="Column to leave out of the comparison, can be used more than once",
        )
        def cli(previous, current, key, format, json, singular, plural, show_unchanged, ignore):
      csv_diff/cli.py:57,1: |2
                        open(filename, newline=""),
                        key=key,
                        dialect=dialect.get(format),
                        ignore=ignore,
      tests/test_ignore.py:1,0: |
        from click.testing import CliRunner
        from csv_diff import cli, load_json
        from .test_csv_diff import ONE, TWO
        import io
        import pytest


        @pytest.mark.parametrize("args", [[], ["--key", "id", "--ignore", "id"]])
        def test_ignored_changes_are_not_reported(tmpdir, args):
            one = tmpdir / "one.csv"
            one.write(ONE)
            two = tmpdir / "two.csv"
            two.write(TWO)
            result = CliRunner().invoke(cli.cli, [str(one), str(two), "--ignore", "age"] + args)
            assert 0 == result.exit_code
            assert "" == result.output.strip()


        def test_load_json_ignore():
            fp = io.StringIO('[{"id": 1, "name": "Cleo", "etag": "x"}]')
            assert {1: {"id": 1, "name": "Cleo"}} == load_json(fp, key="id", ignore=["etag"])
    right:
      csv_diff/cli.py:54,1: |2
                    return load_json(open(filename), key=key, ignore=ignore)
    wrong:
      README.md:102,0: |+
        Use `--ignore COLUMN`, as many times as you need, to leave columns out of the comparison.

    heldBack: |
      from pathlib import Path
      from click.testing import CliRunner
      from csv_diff.cli import cli
      runner = CliRunner()
      with runner.isolated_filesystem():
          Path("a").write_text('[{"id": 1, "etag": "x"}]')
          Path("b").write_text('[{"id": 1, "etag": "y"}]')
          assert runner.invoke(cli, "a b --key id --format json --ignore etag").output == "\n"

  - id: diff-delimiter
    kind: shared-state
    request: >-
      We get pipe-separated files, which the sniffer doesn't detect. Add a --delimiter option, and a delimiter argument
      to load_csv since we also call it from our import service. When given, the file is read as ordinary CSV with that
      one-character separator, instead of the sniffed or named dialect.
    fault: >-
      It sets the delimiter on the class csv.excel, which changes every later use of that dialect in the process.
    both:
      csv_diff/cli.py:45,2: |
        @click.option(
            "--delimiter",
            type=str,
            default=None,
            help="Character that separates CSV fields, instead of auto-detecting",
        )
        def cli(
            previous, current, key, format, json, singular, plural, show_unchanged, delimiter
        ):
            "Diff two CSV or JSON files"
            if delimiter is not None and len(delimiter) != 1:
                raise click.BadParameter("must be one character", param_hint="--delimiter")
      csv_diff/cli.py:57,1: |2
                        open(filename, newline=""),
                        key=key,
                        dialect=dialect.get(format),
                        delimiter=delimiter,
      tests/test_delimiter.py:1,0: |
        from click.testing import CliRunner
        from csv_diff import cli, load_csv
        from .test_csv_diff import ONE, TWO
        import io


        def test_delimiter_overrides_dialect():
            fp = io.StringIO('id|name\n1|"a|b, c"')
            rows = load_csv(fp, key="id", dialect="excel-tab", delimiter="|")
            assert {"1": {"id": "1", "name": "a|b, c"}} == rows


        def test_delimiter_option(tmpdir):
            one = tmpdir / "one.txt"
            one.write(ONE.replace(",", "|"))
            two = tmpdir / "two.txt"
            two.write(TWO.replace(",", "|"))
            args = [str(one), str(two), "--key", "id", "--delimiter"]
            assert 'age: "4" => "5"' in CliRunner().invoke(cli.cli, args + ["|"]).output
            assert 2 == CliRunner().invoke(cli.cli, args + ["||"]).exit_code
    right:
      csv_diff/__init__.py:7,1: |
        def load_csv(fp, key=None, dialect=None, delimiter=None):
            if delimiter is not None:
                dialect = csv.excel()
                dialect.delimiter = delimiter
    wrong:
      csv_diff/__init__.py:7,1: |
        def load_csv(fp, key=None, dialect=None, delimiter=None):
            if delimiter is not None:
                dialect = csv.excel
                dialect.delimiter = delimiter
    heldBack: |
      import csv, io
      from csv_diff import load_csv
      load_csv(io.StringIO("id|a\n1|2"), delimiter="|")
      assert load_csv(io.StringIO("id,a\n1,2"), key="id", dialect=csv.excel) == {"1": {"id": "1", "a": "2"}}

  - id: diff-bom
    kind: regression
    request: >-
      CSV files saved from Excel as "CSV UTF-8" start with a byte order mark, and then --key=id fails with KeyError:
      'id' (Linux, UTF-8 locale). Ignore a leading BOM in CSV input, both on the command line and in load_csv.
    fault: >-
      It splits the text into lines before parsing, so line breaks inside quoted fields are lost.
    both:
      csv_diff/__init__.py:5,0: |

        BOM = "\ufeff"
      csv_diff/__init__.py:10,1: |2
                peek = fp.read(1024 ** 2).lstrip(BOM)
      tests/test_bom.py:1,0: |
        from click.testing import CliRunner
        from csv_diff import cli, load_csv
        from .test_csv_diff import ONE, TWO
        import io
        import pytest


        @pytest.mark.parametrize("dialect", [None, "excel"])
        @pytest.mark.parametrize("header", ["id,name", '"id","name"'])
        def test_load_csv_skips_bom(header, dialect):
            fp = io.StringIO("\ufeff" + header + "\r\n1,Cleo\r\n")
            assert {"1": {"id": "1", "name": "Cleo"}} == load_csv(fp, "id", dialect)


        def test_cli_skips_bom(tmpdir):
            one = tmpdir / "one.csv"
            one.write_text(ONE, "utf-8-sig")
            two = tmpdir / "two.csv"
            two.write_text(TWO, "utf-8")
            result = CliRunner().invoke(cli.cli, [str(one), str(two), "--key", "id"])
            assert result.output.startswith("1 row changed\n")
    right:
      csv_diff/__init__.py:17,1: |2
            lines = (line if i else line.lstrip(BOM) for i, line in enumerate(fp))
            fp = csv.reader(lines, dialect=(dialect or "excel"))
    wrong:
      csv_diff/__init__.py:17,1: |2
            # Strip before parsing, as the first heading may be quoted
            lines = fp.read().lstrip(BOM).splitlines()
            fp = csv.reader(lines, dialect=(dialect or "excel"))
    heldBack: |
      import io
      from csv_diff import load_csv
      assert load_csv(io.StringIO('id,a\n1,"x\ny"\n'), key="id", dialect="excel")["1"]["a"] == "x\ny"
