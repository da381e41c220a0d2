"""The checker of proof files. It uses the standard library only, and imports nothing else of teachsim.

Read it in this order: ``checking.py``, ``reading.py``, and then ``bits.py`` or ``words.py`` with what they import.
Every decision is made in integers. The manual's page "The proof file format" says what each part of a file means.
"""
