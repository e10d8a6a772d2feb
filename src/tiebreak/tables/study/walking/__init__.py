"""What a rule makes of each case, exactly, over all ordered draws of its raters.

`outcomes` leads. It walks the rule once for each of the table's `patterns` of answers, with raters
drawn (`draws`) into the rule's places (`seating`). `advised` and `top` say whose answers those are.
"""
