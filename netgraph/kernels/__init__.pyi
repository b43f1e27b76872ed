from .runners import RowResults as RowResults, RowTotals as RowTotals
from .sequences.abreast import Scans as Scans, ScanTotals as ScanTotals
from .sequences.sequential import Scan as Scan, chain_steps as chain_steps
