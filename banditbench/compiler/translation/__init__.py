"""Rewrites the Python of plugins as plain Python, and finds the type of every value on the way.

sources      a function's syntax tree
types        what is known of a value before the run
table        the list of operations that compile, which `operations/` fills
program      what all functions share, and the passes that end when no type changes
writer       the lines of the plain function that is being written
code         the plugin's variables in it, and their conversions where paths meet
statements   Python's statements
expressions  and its expressions
calls        of operations, functions and classes
objects      fields, methods and properties
iteration    what `for` can walk over
obstacles    what does not compile, and the advice for it
stand_ins    keys for the operations that Python has no name for
loading      the code that rebuilds a layout's objects for each run
"""
