"""XMP packets: marking a photo as edited, and removing what shows the unedited one."""

import hashlib
import re
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from facemend.files.source import SECONDARY_PICTURES, THUMBNAIL

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_XMLNS = "http://www.w3.org/2000/xmlns/"
_IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
_NOTE = "http://ns.adobe.com/xmp/note/"
_SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
INPAINTED = _SOURCE_TYPES + "compositeWithTrainedAlgorithmicMedia"
_WHOLLY_GENERATED = _SOURCE_TYPES + "trainedAlgorithmicMedia"
# A JPEG or PNG in base 64, as editors put previews into text.
ENCODED_PICTURE = re.compile(r"(?:/9j/|iVBORw0KGg)[\w+/\s]{100}")

_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'
    '<?xpacket end="w"?>'
).encode()
_DEEPEST = 100  # minidom recurses, and real packets nest a dozen deep

# Properties that hold another picture of the scene or point to one: (namespace, name or any).
_PICTURES: dict[tuple[str | None, str | None], str] = {
    ("http://ns.adobe.com/xap/1.0/", "Thumbnails"): THUMBNAIL,
    ("http://ns.adobe.com/xap/1.0/", "PageInfo"): THUMBNAIL,
    ("http://ns.adobe.com/xap/1.0/g/img/", None): THUMBNAIL,
    ("http://ns.adobe.com/hdr-gain-map/1.0/", None): SECONDARY_PICTURES,
    ("http://ns.google.com/photos/1.0/camera/", None): "Google camera data",
    ("http://ns.google.com/photos/1.0/container/", None): "Google camera data",
    ("http://ns.google.com/photos/1.0/depthmap/", None): SECONDARY_PICTURES,
    ("http://ns.google.com/photos/1.0/image/", None): SECONDARY_PICTURES,
}
_ORIENTATION = ("http://ns.adobe.com/tiff/1.0/", "Orientation")
_SOURCE_TYPE = (_IPTC, "DigitalSourceType")
_EXTENDED = (_NOTE, "HasExtendedXMP")

Property = minidom.Element | minidom.Attr


def clean_xmp(
    packet: bytes, extension: bytes = b"", *, upright: bool, edited: bool
) -> tuple[bytes, list[str]]:
    """One packet without pictures, turned if `upright` and marked if `edited`; and what it lost."""
    if not (packet or extension or edited):
        return b"", []
    dropped: list[str] = []
    document = _parse(packet, dropped)
    root = _root(document)
    if extension:
        for description in _children(_root(_parse(extension, dropped))):
            root.appendChild(_with_namespaces(description))
    mark = edited and _WHOLLY_GENERATED.encode() not in packet + extension
    for element in root.getElementsByTagName("*"):
        nodes: list[Property] = [element, *_attributes(element)]
        for node in nodes:
            key = node.namespaceURI, node.localName
            if picture := _picture_in(node):
                dropped.append(picture)
            if picture or key == _EXTENDED or (mark and key == _SOURCE_TYPE):
                _remove(node)
            elif upright and key == _ORIENTATION and node.firstChild:
                node.firstChild.nodeValue = "1"
                if isinstance(node, minidom.Attr):
                    node.value = "1"
    if mark:
        _add(document, "Iptc4xmpExt", _SOURCE_TYPE, INPAINTED)
    return _serialise(document), dropped


def split_xmp(packet: bytes, limit: int) -> tuple[bytes, bytes, bytes]:
    """A packet of at most `limit` bytes, an extension with its largest properties, and a GUID."""
    main, extension = minidom.parseString(packet), minidom.parseString(packet)
    _add(main, "xmpNote", _EXTENDED, guid := "0" * 32)
    excess = len(_serialise(main)) - limit
    pairs = zip(_properties(main), _properties(extension))
    for in_main, in_extension in sorted(pairs, key=lambda pair: -_size(pair[0])):
        _remove(in_main if excess > 0 else in_extension)
        excess -= _size(in_extension)
    rest = (
        next(node for node in extension.childNodes if isinstance(node, minidom.Element))
        .toxml()
        .encode()
    )
    digest = hashlib.md5(rest, usedforsecurity=False).hexdigest().upper().encode()
    before, _, after = _serialise(main).rpartition(guid.encode())
    return before + digest + after, rest, digest


def _parse(packet: bytes, dropped: list[str]) -> minidom.Document:
    try:
        document = minidom.parseString(packet.strip(b"\0 \r\n") or _EMPTY)
        level = _children(document)
        for _ in range(_DEEPEST):
            level = [child for node in level for child in _children(node)]
        if not level and not document.doctype and document.getElementsByTagNameNS(_RDF, "RDF"):
            return document
    except (ExpatError, ValueError, LookupError):  # the last two for an unknown encoding
        pass
    dropped.append("damaged XMP")
    return minidom.parseString(_EMPTY)


def _serialise(document: minidom.Document) -> bytes:
    return "".join(node.toxml() for node in document.childNodes).encode()


def _root(document: minidom.Document) -> minidom.Element:
    return document.getElementsByTagNameNS(_RDF, "RDF")[0]


def _children(node: minidom.Element | minidom.Document) -> list[minidom.Element]:
    return [child for child in node.childNodes if isinstance(child, minidom.Element)]


def _attributes(element: minidom.Element) -> list[Property]:
    return list(element.attributes.values())


def _properties(document: minidom.Document) -> list[Property]:
    return [
        node
        for description in _children(_root(document))
        for node in _attributes(description) + _children(description)
        if node.namespaceURI not in (_RDF, _XMLNS)
    ]


def _size(node: Property) -> int:
    return len(
        (node.name + node.value if isinstance(node, minidom.Attr) else node.toxml()).encode()
    )


def _with_namespaces(element: minidom.Element) -> minidom.Element:
    """`element`, declaring the prefixes that its ancestors do, so that it can leave them."""
    ancestor = element.parentNode
    while isinstance(ancestor, minidom.Element):
        for node in ancestor.attributes.values():
            if node.namespaceURI == _XMLNS and not element.hasAttribute(node.name):
                element.setAttributeNS(_XMLNS, node.name, node.value)
        ancestor = ancestor.parentNode
    return element


def _picture_in(node: Property) -> str | None:
    text = node.firstChild.nodeValue if node.firstChild else None
    if text and ENCODED_PICTURE.search(text):
        return _PICTURES.get((node.namespaceURI, None), THUMBNAIL)
    return _PICTURES.get((node.namespaceURI, node.localName)) or _PICTURES.get(
        (node.namespaceURI, None)
    )


def _remove(node: Property) -> None:
    if isinstance(node, minidom.Element):
        if node.parentNode:
            node.parentNode.removeChild(node)
    elif node.ownerElement:
        node.ownerElement.removeAttributeNode(node)


def _add(document: minidom.Document, prefix: str, key: tuple[str, str], value: str) -> None:
    others = _children(_root(document))
    description = document.createElement("rdf:Description")
    description.setAttribute("xmlns:rdf", _RDF)
    # All descriptions in a packet must be about the same thing.
    description.setAttribute("rdf:about", others[0].getAttribute("rdf:about") if others else "")
    description.setAttribute(f"xmlns:{prefix}", key[0])
    description.setAttribute(f"{prefix}:{key[1]}", value)
    _root(document).appendChild(description)
