import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

from shaftline.models import packets
from shaftline.models.magnitudes import scaled_magnitudes


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def test_a_second_at_12800_hz_gives_a_bin_a_hertz_scaled_to_the_tallest():
    turns = 2 * np.pi * np.arange(12_800) / 12_800
    spectrum = scaled_magnitudes(7 + 4 * np.sin(50 * turns) + np.cos(900 * turns), 6400)
    expected = np.zeros(6400)
    expected[[49, 899]] = 1, 0.25
    np.testing.assert_allclose(spectrum, expected, atol=1e-9)


@given(st.floats(1e-3, 1e3), st.floats(-100, 100), st.integers(16, 300), st.integers(8, 200))
def test_spectra_span_0_to_1_whatever_the_gain_offset_and_length(gain, offset, length, bins):
    samples = noise(2, length)
    spectra = scaled_magnitudes(gain * samples + offset, bins)
    assert spectra.shape == (2, bins)
    assert spectra.min(axis=1).tolist() == [0, 0]
    assert spectra.max(axis=1).tolist() == [1, 1]
    np.testing.assert_allclose(spectra, scaled_magnitudes(samples, bins), atol=1e-6)


@given(st.integers(1, 499))
def test_fitting_a_spectrum_to_fewer_bins_loses_no_line(cycles):
    spectrum = scaled_magnitudes(np.sin(2 * np.pi * cycles * np.arange(1000) / 1000), 100)
    assert np.flatnonzero(spectrum > 0.5).tolist() == [(cycles - 1) // 5]


def test_silence_has_a_spectrum_of_zeros():
    assert not scaled_magnitudes(np.zeros((1, 64)), 32).any()


@given(st.sampled_from(["haar", "db4", "sym5", "bior2.2"]), st.integers(1, 4), st.integers(40, 200))
def test_packets_equal_those_of_pywavelets_in_order_of_frequency(wavelet, levels, length):
    samples = noise(2, length)
    tree = pywt.WaveletPacket(samples, wavelet, "periodization", maxlevel=levels)
    expected = np.stack([node.data for node in tree.get_level(levels, "freq")], axis=1)
    np.testing.assert_allclose(packets.packets(samples, wavelet, levels), expected, atol=1e-12)


def test_block_means_average_long_sequences_and_repeat_short_ones():
    assert packets.block_means(np.arange(6.0), 3).tolist() == [0.5, 2.5, 4.5]
    assert packets.block_means(np.arange(2.0), 4).tolist() == [0, 0, 1, 1]


def test_the_48_sequences_tell_a_lost_upper_half_wave_from_a_lower_one_where_energies_cannot():
    lost_upper = np.minimum(np.sin(np.linspace(0, 2 * np.pi, 9600)), 0)[None]
    upper, lower = (packets.extract([x] * 6, (), wavelet="db4", levels=3, steps=120) for x in (lost_upper, -lost_upper))
    assert upper.shape == (1, 48, 120)
    np.testing.assert_allclose(np.square(upper).sum(axis=2), np.square(lower).sum(axis=2))
    assert upper[0, 0].mean() == pytest.approx(-np.sqrt(8) / np.pi, rel=1e-3)
    assert lower[0, 0].mean() == pytest.approx(np.sqrt(8) / np.pi, rel=1e-3)
