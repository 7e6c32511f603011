import pytest

from shipworthy.core.errors import InputError
from shipworthy.formats.text import read_text


def test_a_windows_file_reads_like_any_other(tmp_path):
    (tmp_path / "t").write_bytes("\ufeffé\r\n".encode())
    assert read_text(tmp_path / "t", "t") == "é\n"


def test_faults_name_the_file(tmp_path):
    with pytest.raises(InputError, match="label: cannot be read"):
        read_text(tmp_path / "t", "label")
    (tmp_path / "t").write_bytes("é".encode("utf-16"))
    with pytest.raises(InputError, match="label: is not UTF-8"):
        read_text(tmp_path / "t", "label")
