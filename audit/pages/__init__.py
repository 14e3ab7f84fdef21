"""An audit as people read it: the same sections on the pages, in the report and in a terminal."""
