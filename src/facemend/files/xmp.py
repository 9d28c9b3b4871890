"""XMP packets: marking a photo as edited, and removing what describes the unedited one."""

import logging
from xml.dom import minidom
from xml.parsers.expat import ExpatError

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
_SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
INPAINTED = _SOURCE_TYPES + "compositeWithTrainedAlgorithmicMedia"
_WHOLLY_GENERATED = _SOURCE_TYPES + "trainedAlgorithmicMedia"

_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{_RDF}"/></x:xmpmeta>'
    '<?xpacket end="w"?>'
).encode()

# Properties that hold another picture of the scene or point to one: (namespace, name or any).
_PICTURES = {
    ("http://ns.adobe.com/xap/1.0/", "Thumbnails"),
    ("http://ns.adobe.com/xap/1.0/", "PageInfo"),
    ("http://ns.adobe.com/xap/1.0/g/img/", None),
    ("http://ns.adobe.com/xmp/note/", "HasExtendedXMP"),
    ("http://ns.adobe.com/hdr-gain-map/1.0/", None),
    ("http://ns.google.com/photos/1.0/camera/", None),
    ("http://ns.google.com/photos/1.0/container/", None),
    ("http://ns.google.com/photos/1.0/depthmap/", None),
    ("http://ns.google.com/photos/1.0/image/", None),
}
_ORIENTATION = ("http://ns.adobe.com/tiff/1.0/", "Orientation")


def clean_xmp(packet: bytes, *, upright: bool, edited: bool) -> bytes:
    """`packet` without pictures, without an orientation if `upright`, and marked if `edited`."""
    if not packet and not edited:
        return packet
    document = _parse(packet or _EMPTY)
    mark = edited and _WHOLLY_GENERATED.encode() not in packet
    stale = set(_PICTURES)
    if upright:
        stale.add(_ORIENTATION)
    if mark:
        stale.add((_IPTC, "DigitalSourceType"))
    root = document.getElementsByTagNameNS(_RDF, "RDF")[0]
    _remove(root, stale)
    if mark:
        # All descriptions in a packet must be about the same thing.
        others = root.getElementsByTagNameNS(_RDF, "Description")
        description = document.createElement("rdf:Description")
        description.setAttribute("xmlns:rdf", _RDF)
        description.setAttribute("rdf:about", others[0].getAttribute("rdf:about") if others else "")
        description.setAttribute("xmlns:Iptc4xmpExt", _IPTC)
        description.setAttribute("Iptc4xmpExt:DigitalSourceType", INPAINTED)
        root.appendChild(description)
    return "".join(node.toxml() for node in document.childNodes).encode()


def _parse(packet: bytes) -> minidom.Document:
    try:
        document = minidom.parseString(packet.strip(b"\0 \r\n"))
        if document.getElementsByTagNameNS(_RDF, "RDF"):
            return document
    except ExpatError:
        pass
    logging.getLogger("facemend").warning("a photo's XMP is damaged, and is left out")
    return minidom.parseString(_EMPTY)


def _remove(root: minidom.Element, stale: set[tuple[str, str | None]]) -> None:
    def is_stale(node: minidom.Element | minidom.Attr) -> bool:
        return not stale.isdisjoint(
            {(node.namespaceURI, node.localName), (node.namespaceURI, None)}
        )

    for element in root.getElementsByTagName("*"):
        if is_stale(element) and element.parentNode:
            element.parentNode.removeChild(element)
        for attribute in filter(is_stale, list(element.attributes.values())):
            element.removeAttributeNode(attribute)
