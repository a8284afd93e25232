"""What the tests of real-time coding share."""

import basilar as bs


def pieces_of(encoder, blocks):
    return [*map(encoder.process, blocks), encoder.flush()]


def encode_live(sound, dictionary, latency=0.04, **options):
    return bs.Spikegram.concatenate(pieces_of(bs.Encoder(dictionary, latency, **options), [sound]))
