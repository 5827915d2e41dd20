from benchsite.project.diffs import diff_sides as diff_sides  # RENAMED
from benchsite.project.gates import gates_for as gates_for  # RENAMED
from benchsite.project.leaderboards import project_leaderboards
from benchsite.project.sides import open_side as open_side  # RENAMED
from benchsite.project.sides import reviewed_commit as reviewed_commit  # RENAMED
from benchsite.project.sides import split_range as split_range  # RENAMED

boards = project_leaderboards  # RENAMED
