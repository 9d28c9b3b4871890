"""Laying one picture of a face over another of the same person, by the pixels that both show.

Video fills a hole from other frames this way, and a photo from a reference of the same moment.
"""
