//! LCGS games, JSON games and ATL formulas for Folkmoot.
