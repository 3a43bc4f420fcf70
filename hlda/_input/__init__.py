"""Checks what users pass: parameters, count matrices, strings and token lists."""
