"""Reading and writing recordings. A format's library is imported only when a file of that format is opened."""

from shaftline.files.decoding import read_text
from shaftline.files.formats import is_recording, recordings_below
from shaftline.files.manifests import read_table
from shaftline.files.sources import open_source
from shaftline.files.writing import write

__all__ = ["is_recording", "open_source", "read_table", "read_text", "recordings_below", "write"]
