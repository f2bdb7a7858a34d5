"""NetCDF-4's attributes and dimensions give numbers their meaning."""

from contextlib import contextmanager

import numpy as np
import pytest
from array_files import h5py, need, read_array, read_refusal, refusal
from project import vector

NAN = np.nan
DEFAULT = 9.969209968386869e36
PLACEHOLDER = "This is a netCDF dimension but not a netCDF variable.         3"
STORAGES = {
    "contiguous": {},
    "chunked": {"chunks": (50, 7)},
    "deflated": {"chunks": (700, 2), "compression": 1, "shuffle": True},
    "checksummed": {"chunks": (50, 7), "fletcher32": True},
}


@contextmanager
def netcdf(project, is_marked=True):
    need("HDF5")
    with h5py.File(project.folder / "a.nc", "w") as file:
        if is_marked:
            file.attrs["_NCProperties"] = np.bytes_("version=2")
        yield file


def write(project, stored, attributes, is_marked=True, **storage):
    with netcdf(project, is_marked) as file:
        file.create_dataset("y", data=stored, **storage).attrs.update(attributes)


def values(project, variable="y"):
    """The numbers as a list, with None for each missing one."""
    numbers = read_array(project, "a.nc", variable)[1]
    return [None if v != v else v for v in numbers.tolist()]


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("kind", ["<i2", ">i2", "f4", "i8"])
def test_every_way_of_reading_unpacks_and_masks(project, storage, kind):
    stored = np.random.default_rng(1).integers(-50, 50, (1500, 7)).astype(kind)
    attributes = {"scale_factor": 0.1, "add_offset": 273.15, "_FillValue": stored[0, :1]}
    attributes |= {"missing_value": np.array([3, 4], kind), "valid_range": np.int16([-40, 45])}
    write(project, stored, attributes, **STORAGES[storage])
    missing = np.isin(stored, [stored[0, 0], 3, 4]) | (stored < -40) | (stored > 45)
    expected = np.where(missing, NAN, stored.astype(float) * 0.1 + 273.15).ravel()
    for precision in ("float64", "float32"):
        found = read_array(project, "a.nc", "y", precision)[1]
        np.testing.assert_array_equal(found, expected.astype(precision))


BIG = 2**63 + 5
CASES = [
    (np.float32([1, DEFAULT]), {}, [1, None]),
    (np.float64([1, DEFAULT, -9]), {"_FillValue": -9.0}, [1, DEFAULT, None]),
    (np.float32([1, 1e20]), {"missing_value": 1e20}, [1, None]),
    (np.float64([-999.8, -999.9]), {"missing_value": np.float32(-999.9)}, [-999.8, None]),
    (np.float32([0.1, 0.2]), {"valid_max": 0.1}, [float(np.float32(0.1)), None]),
    (np.float64([-np.inf, 0, np.inf]), {"valid_min": 0}, [None, 0, np.inf]),
    (np.int16([-32768, -32767]), {}, [-32768, None]),
    (np.uint32([1, 2**32 - 1]), {}, [1, None]),
    (np.int64([1 - 2**63, 2 - 2**63]), {}, [1 - 2**63, None]),
    (np.uint64([2**64 - 1, 2**64 - 2]), {}, [2**64 - 1, None]),
    (np.int8([-127, 127]), {}, [-127, 127]),
    (np.uint8([255, 0]), {}, [255, 0]),
    (np.uint8([255, 0, 9]), {"valid_max": np.uint8(8)}, [None, 0, None]),
    (np.uint8([255, 0]), {"_FillValue": np.int8(-1)}, [None, 0]),
    (np.int32([1, 2, 3, 4]), {"_FillValue": 1, "missing_value": [2, 4]}, [None, None, 3, None]),
    (np.int32([1, 2]), {"missing_value": [1.5, 1e20, NAN]}, [1, 2]),
    (np.uint64([1, BIG, BIG + 1]), {"valid_max": np.uint64(BIG)}, [1, BIG, None]),
    (np.int8([-1, -2, 5]), {"_Unsigned": "true", "_FillValue": np.int8(-1)}, [None, 254, 5]),
    (np.int16([-32766, -2]), {"_Unsigned": "TRUE", "valid_max": np.int16(-3)}, [32770, None]),
    (np.int16([-32767, -1]), {"_Unsigned": "true"}, [None, 65535]),
    (np.int8([-56]), {"_Unsigned": np.bytes_("true"), "scale_factor": 0.5}, [100]),
    (np.uint8([255]), {"_Unsigned": "false"}, [-1]),
    (np.int8([-56]), {"valid_range": np.int16([0, 255])}, [200]),
    (np.int16([1, 2]), {"scale_factor": -2}, [-2, -4]),
    (np.int16([2, 4, 9]), {"scale_factor": 0.5, "valid_range": [1.5, 4.0]}, [None, 2, None]),
    (np.int16([2, 30001]), {"scale_factor": 0.5, "valid_range": [0.0, 30000.0]}, [1, None]),
    (np.int16([-1, 2]), {"scale_factor": 0.5, "valid_min": 0.0}, [None, 1]),
    (np.complex64([1j]), {"_FillValue": np.complex64(NAN)}, [1j]),
]


@pytest.mark.parametrize(("stored", "attributes", "expected"), CASES)
def test_attributes_mean_what_the_conventions_say(project, stored, attributes, expected):
    write(project, stored, attributes)
    assert values(project) == expected


def test_plain_hdf5_has_the_attributes_but_no_default_fill(project):
    write(project, np.int16([-32767, 4]), {"missing_value": 4, "add_offset": 1}, is_marked=False)
    assert values(project) == [-32766, None]
    write(project, np.int16([-32767]), {}, is_marked=False, fillvalue=-32767)
    assert values(project) == [-32767]


@pytest.mark.parametrize(
    ("kind", "scale", "offset", "element", "single"),
    [
        ("i2", 0.01, 273.15, 0, True),
        ("i2", 0.001, 1e6, 0, False),
        ("i4", 0.01, 0, 0, False),
        ("f4", 2, 1e9, 0, False),
        ("i2", 1e-50, 0, 0, False),
        ("i2", 1, 0, 4, False),
    ],
)
def test_a_packed_array_is_single_only_if_its_digits_fit(
    project, kind, scale, offset, element, single
):
    write(project, np.ones(2, kind), {"scale_factor": scale, "add_offset": offset})
    column = read_array(project, "a.nc", "y")[0]
    assert (column["element"], column["single"]) == (element, single)


def test_an_unpacked_number_may_be_too_large_for_float32(project):
    write(project, np.int16([0, 0, 5]), {"scale_factor": 1e38})
    assert "row 2 (counting from 0) holds 5e+38" in read_refusal(project, "a.nc", "y", "float32")


@pytest.mark.parametrize(
    "attributes",
    [
        {"scale_factor": "0.1"},
        {"scale_factor": [1.0, 2.0]},
        {"scale_factor": 0.0},
        {"add_offset": NAN},
        {"_FillValue": [1, 2]},
        {"missing_value": np.arange(33)},
        {"missing_value": -999.9, "scale_factor": 0.1},
        {"valid_range": [1]},
        {"valid_range": [5, 1]},
        {"valid_range": [0.0, 100.0], "scale_factor": 0.1},
        {"_Unsigned": "perhaps"},
    ],
)
def test_an_unclear_attribute_is_refused(project, attributes):
    write(project, np.int16([1, 2]), attributes)
    assert f'attribute "{next(iter(attributes))}"' in read_refusal(project, "a.nc", "y")


@pytest.mark.parametrize("storage", [{}, {"chunks": (2,)}, {"chunks": (2,), "compression": 1}])
def test_what_was_never_written_is_missing(project, storage):
    with netcdf(project) as file:
        for kind in ("f4", "i2", "u1"):
            dataset = file.create_dataset(kind, (5,), kind, **storage)
            if storage:
                dataset[2:4] = 1
        file["i2"].attrs["scale_factor"] = 2
    assert values(project, "f4") == ([None, None, 1, 1, None] if storage else [None] * 5)
    assert values(project, "i2") == ([None, None, 2, 2, None] if storage else [None] * 5)
    assert '"_FillValue"' in read_refusal(project, "a.nc", "u1")


@pytest.mark.parametrize("compression", [None, 1])
def test_a_variable_is_as_long_as_its_unlimited_dimension(project, compression):
    storage = {"maxshape": (None,), "chunks": (2,), "compression": compression}
    with netcdf(project) as file:
        file.create_dataset("t", data=np.arange(4.0), **storage).make_scale("t")
        for name, length in (("y", 3), ("z", 6)):
            dataset = file.create_dataset(name, data=np.arange(length, dtype="i4"), **storage)
            dataset.dims[0].attach_scale(file["t"])
    assert values(project, "y") == [0, 1, 2, None, None, None]
    assert values(project, "t") == [0, 1, 2, 3, None, None]


def test_characters_along_the_last_axis_are_a_text(project):
    write(project, np.array([b"ab", b"c  ", b""]).view("S1").reshape(3, 3), {})
    assert read_array(project, "a.nc", "y") == ["ab", "c", ""]


def test_dimensions_do_not_spoil_a_whole_file(project):
    with netcdf(project, is_marked=False) as file:
        file.create_dataset("n", (3,), ">f4", fillvalue=0).make_scale(PLACEHOLDER)
        file.create_dataset("depth", data=[5.0, 6.0]).make_scale("depth")
        file["depth"].attrs["bounds"] = "depth_bounds"
        file["depth_bounds"] = np.ones((2, 2))
        file.create_dataset("t", data=[1.0, 2, 3]).make_scale("t")
        file["_nc4_non_coord_n"] = [100.0, 200, 300]
        file["y"] = np.int16([[1, 2], [3, 4], [5, 6]])
        file["y"].attrs["scale_factor"] = 0.5
    listed = [array["name"] for array in project.call("inspect", "a.nc", "--json").json["arrays"]]
    assert sorted(listed) == ["depth", "depth_bounds", "n", "t", "y"]
    tables = {"levels": {"file": "a.nc", "variable": "y"}}
    project.job(variables=vector(1), rows="a.nc", tables=tables, cost="t*y[1] + n + levels[0][0]")
    assert project.eval(0)["cost"] == 14 + 600 + 1.5
    assert 'variable "depth": is left out' in refusal(project, "a.nc", "x[0]*depth")
