import gzip
import io

import numpy as np
import pytest

import basilar as bs
from support import noise


def saved_kinds():
    result = bs.Pipeline.parse("gammatone_slaney,meddis1986,jackson")(
        noise(8000), 16000, keep=["bm", "spikes"]
    )
    code = bs.encode(noise(800), 16000)
    return result, result["spikes"], code, code.dictionary


def test_what_is_saved_to_an_open_file_is_what_a_path_gets(tmp_path):
    for saved in saved_kinds():
        saved.save(tmp_path / "a.npz")
        saved.save(file := io.BytesIO())
        with gzip.open(tmp_path / "a.gz", "wb") as stream:
            saved.save(stream)
        with gzip.open(tmp_path / "a.gz") as stream:
            for given in (file, io.BytesIO(stream.read())):
                type(saved).load(given).save(tmp_path / "b.npz")
                assert not given.closed
                with np.load(tmp_path / "a.npz") as one, np.load(tmp_path / "b.npz") as other:
                    np.testing.assert_equal(dict(other), dict(one))


def test_a_wrong_open_file_is_refused():
    with pytest.raises(TypeError, match="'wb'"):
        bs.Dictionary.gammatone(8000).save(io.StringIO())
    with pytest.raises(ValueError, match="cannot open the open file"):
        bs.Result.load(io.BytesIO(b"words"))
