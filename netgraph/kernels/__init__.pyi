from .abreast import Scans as Scans, ScanTotals as ScanTotals
from .runners import RowResults as RowResults, RowTotals as RowTotals
from .sequential import Scan as Scan, chain_steps as chain_steps
