"""Rewrites the Python of plugins as plain Python, and finds the type of every value on the way.

sources      a function's syntax tree
types        what is known of a value before the run
table        the list of operations that compile, which `operations/` fills
program      what all functions share, and the passes that end when no type changes
code         the plain function that is being written
statements   } the two halves of Python's
expressions  } grammar
calls        calls, operators and truth
attributes   fields, methods and properties
iteration    what `for` can walk over
loading      the code that rebuilds a layout's objects for each run
"""
