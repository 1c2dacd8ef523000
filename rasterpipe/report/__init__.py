"""What a failed comparison leaves behind: pictures, and one page that shows them.

It needs only the standard library, since pytest tidies up with it before any test has run.
"""

from rasterpipe.report.folder import DEFAULT_FOLDER, ReportFolder
from rasterpipe.report.page import Finding, write_page

__all__ = ["DEFAULT_FOLDER", "Finding", "ReportFolder", "write_page"]
