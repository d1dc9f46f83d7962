"""Pascal VOC: an XML file of named boxes for each picture."""

import re
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser, fromstring

import numpy as np

from edge.errors import EdgeError
from edge.learn.annotations.canvas import Canvas
from edge.learn.annotations.classes import listed_classes
from edge.learn.annotations.listing import Album, Listing, Tell
from edge.learn.annotations.text import blaming, number, read_bytes
from edge.learn.marked import MarkedSet

_ROOT = re.compile(rb"<annotation[\s>/]")


class _WithoutEntities(TreeBuilder):
    def doctype(self, name: str, public: str, system: str) -> None:
        raise EdgeError("has a DOCTYPE, whose entities could fill the memory; remove it")


def find(listing: Listing) -> list[str]:
    return listing.starting_like(".xml", _ROOT)


def read(listing: Listing, files: list[str], tell: Tell) -> MarkedSet:
    album, classes = Album(listing, listing.pictures), listed_classes(listing)
    pairs, frames = [], {}
    for path in files:
        with blaming(path):
            root = fromstring(read_bytes(path), XMLParser(target=_WithoutEntities()))
            if root.tag != "annotation":
                raise EdgeError(f"holds <{root.tag}>, not Pascal VOC's <annotation>; export it again")
        picture = album.beside(path, written=root.findtext("filename", "").strip())
        with blaming(path):
            width, height = (round(number(root.findtext(f"size/{side}") or "0")) for side in ("width", "height"))
            canvas = Canvas(picture, (width, height))
        for at, defect in enumerate(root.iterfind("object"), 1):
            with blaming(path, f"object {at}"):
                corners = [number(_text(defect, f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")]
                canvas.box(classes.value(_text(defect, "name")), np.reshape(corners, (2, 2)))
        pairs.append((picture, path))
        frames[picture] = canvas.marked()
    album.tell_unmarked(album.paired(pairs), "have no XML file, and count as clear", tell)
    return MarkedSet(tuple(classes.names), [frames.get(each) or Canvas(each).marked() for each in album.pictures])


def _text(element: Element, path: str) -> str:
    if not (text := element.findtext(path, "").strip()):
        raise EdgeError(f"has no {path}; export it again as Pascal VOC boxes")
    return text
