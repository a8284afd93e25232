"""Accounting for a file's bytes: each is a header, sound, a tag or padding, or it is refused.

Decoders stop without a word where a file is cut, joined to another or longer than its header
says. So each module here walks one kind of container, and hands a decoder exactly its sound.
"""

from basilar.io.containers import flac, mp4_matroska, mpeg, ogg, pcm, tags
from basilar.io.decoder import Audio, SoundFile
from basilar.io.file_bytes import CUT, FileBytes, Reading, Unreadable


def open_audio(data: FileBytes, reading: Reading) -> Audio:
    """Choose by the content, never by the name. What is opened is left on `reading`."""
    if data.size == 0:
        raise Unreadable("the file is empty")
    start = tags.skip(data, 0)
    head = data.read(start, 12)
    if not head and data.read(0, 3) == b"ID3":
        raise Unreadable(f"{CUT}: there is a tag, and no sound")
    if sound := pcm.find_sound(data, start):
        return pcm.open_pcm(data, start, sound, reading)
    if head.startswith(b"fLaC"):
        return flac.open_flac(data, start, reading)
    if head.startswith(b"OggS"):
        return ogg.open_ogg(data, start, reading)
    if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide"):
        return mp4_matroska.open_mp4(data, start)
    if head.startswith(mp4_matroska.EBML):
        return mp4_matroska.open_matroska(data, start)
    if mpeg.begins_frame(head):
        return mpeg.open_mpeg(data, start, data.size)
    return reading.keep(SoundFile(data)).audio()
