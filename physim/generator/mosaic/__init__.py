"""Mosaics: worlds of many regions, which signal to each other through travelling fields."""
