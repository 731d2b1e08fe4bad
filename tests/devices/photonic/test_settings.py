import pytest

from qurious.devices import PhotonicBench
from qurious.devices.photonic import Motion, zeros_path, zeros_text
from qurious.errors import InputError


def test_the_example_and_options(example):
    bench = PhotonicBench.from_toml(example)
    assert [plate.name for plate in bench.plates] == ["data", "weight", "hadamard", "filter"]
    assert (bench.motion, bench.detectors.channels) == (Motion(430, 0.03), (1, 2, 3))
    assert (bench.shots, bench.pair_shots, bench.physical) == (2000, 20_000, False)
    other = PhotonicBench.from_toml(example, shots=50, random_state=7)
    assert (other.shots, other.pair_shots, other.build_seed) == (50, None, bench.build_seed)


def test_a_file_saved_on_windows(example):
    before = repr(PhotonicBench.from_toml(example))
    text = example.read_text().replace('address = "1"', "address = 1")
    example.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert repr(PhotonicBench.from_toml(example)) == before


def test_an_empty_file_is_not_taken_for_the_twin(example):
    example.write_text("")
    with pytest.raises(InputError, match="empty"):
        PhotonicBench.from_toml(example)


def test_any_name_keeps_its_zero(example):
    example.write_text(example.read_text().replace('"data"', """'λ/2 "in".1'"""), encoding="utf-8")
    zeros = {'λ/2 "in".1': 3.5}
    zeros_path(example, rehearse=True).write_text(zeros_text(zeros), encoding="utf-8")
    assert PhotonicBench.from_toml(example).zeros_deg == zeros


def test_emulators_have_zeros_of_their_own(example):
    zeros_path(example).write_text(zeros_text({"data": 12.5}))
    assert PhotonicBench.from_toml(example).zeros_deg is None
    assert PhotonicBench.from_toml(example, rehearse=False).zeros_deg == {"data": 12.5}
    zeros_path(example, rehearse=True).write_text("format = 2")
    with pytest.raises(InputError, match=r"rehearsal-zeros.toml.*format 1"):
        PhotonicBench.from_toml(example)
    zeros_path(example, rehearse=True).write_text(zeros_text({"renamed": 1}))
    with pytest.raises(InputError, match=r"rehearsal-zeros.toml.*'renamed'"):
        PhotonicBench.from_toml(example)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rate_hz", "rate", "Did you mean 'rate_hz'"),
        ("= 20000", '= "20 kHz"', "rate_hz must be a number"),
        ("rehearse = true", 'rehearse = "no"', "true or false"),
        ('"tdc1"', '"TDC-1"', "counter's driver must be one of"),
        ('driver = "tdc1"', "", "must give its driver"),
        ("[1, 2, 3]", "[1, 3, 2]", "TDC1 pairs inputs"),
        ("[1, 2, 3]", "[1, 1, 3]", "distinct"),
        ('address = "1"', 'address = "0"', "'data' and 'weight' must differ"),
        ('address = "1"', "address = 10", "address of plate 'weight'"),
        ("fixed_deg = 22.5", "", "'hadamard' must have a port"),
        ('arm = "d"', 'arm = "e"', "arm of plate 'filter'"),
        ('name = "data"', 'name = ""', "name must be"),
        ("settle_seconds = 0.03", "together = true", "share a bus"),
        ("beam_splitter = true", "beam_splitter = false", "'hadamard' must be on arm 'a'"),
        ("offset_error_deg", "visability", "Did you mean 'visibility'"),
        ("offset_error_deg", "shots", r"key of \[twin\]"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(example, old, new, message):
    example.write_text(example.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"bench.toml.*{message}"):
        PhotonicBench.from_toml(example)
