"""What a command built on this package needs: safe files, safe lines and progress bars."""

from hlda._utils.arguments import require
from hlda._utils.files import check_writable, replacing
from hlda._utils.printing import one_line
from hlda._utils.progress import progress_bar, showing_progress

__all__ = ["check_writable", "one_line", "progress_bar", "replacing", "require", "showing_progress"]
