"""Sorting and comparing hashes, where they differ only in the bits that carry a row's number."""

import numpy as np
import pytest

from scoring.arrays import kept, places_among
from scoring.hashes import SortedIds, combine, sort_hashes


@pytest.fixture(autouse=True)
def short_pieces(monkeypatch):
    monkeypatch.setattr("scoring.arrays.PIECE", 7)


def crowded(seed, count=200):
    random = np.random.default_rng(seed)
    highs = random.integers(0, 2**64, 30, dtype=np.uint64)
    return random.choice(highs, count) ^ random.integers(0, 64, count, dtype=np.uint64)


@pytest.mark.parametrize("count", [0, 1, 2, 7, 8, 200, 256])
def test_the_order_is_numpys_stable_one(count):
    hashes = crowded(count, count)
    order = np.argsort(hashes, kind="stable")
    for ordered, rows in (sort_hashes(hashes), SortedIds(hashes.copy()).unpacked()):
        assert rows.tolist() == order.tolist()
        assert ordered.tolist() == hashes[order].tolist()


@pytest.mark.parametrize("bit", [0, 7, 8, 31, 32, 63])
def test_one_wrong_bit_makes_ids_unequal(bit):
    hashes = np.unique(crowded(bit))
    assert SortedIds(hashes[::-1].copy()).equal(hashes)
    for row in range(len(hashes)):
        wrong = hashes.copy()
        wrong[row] ^= np.uint64(1 << bit)
        assert not SortedIds(wrong).equal(hashes)


def test_an_id_given_in_place_of_its_neighbour_makes_ids_unequal():
    hashes = np.unique(crowded(0))
    for row in range(1, len(hashes)):
        wrong = hashes.copy()
        wrong[row] = hashes[row - 1]
        assert not SortedIds(wrong).equal(hashes)


def test_pairs_that_swap_nearly_equal_probes_are_unequal():
    references, probes = crowded(1, 100), np.unique(crowded(2))[:100]
    listed = np.sort(combine([references, probes]))
    probes[[0, 1]] = probes[[1, 0]]
    assert not SortedIds(combine([references, probes])).equal(listed)


@pytest.mark.parametrize("count", [0, 1, 7, 100])
def test_pieces_give_what_numpy_gives_at_once(count):
    random = np.random.default_rng(count)
    values, others = (np.sort(random.integers(0, 30, size)) for size in (count, 50))
    among = random.random(count) < 0.5
    assert kept(values, among).tolist() == values[among].tolist()
    assert places_among(others, values).tolist() == others.searchsorted(values).tolist()
    assert places_among(values, others).tolist() == values.searchsorted(others).tolist()
