lpcheck_component(solver/z3 NAME solver_z3 PUBLIC lpcheck_interpret PRIVATE PkgConfig::Z3)
lpcheck_component(solver/rules NAME solver_rules HOT PUBLIC lpcheck_solver_z3 PRIVATE Eigen3::Eigen)
lpcheck_component(solver/network NAME solver_network PUBLIC lpcheck_solver_rules lpcheck_search)
lpcheck_component(solver/recurrent NAME solver_recurrent HOT PUBLIC lpcheck_solver_network lpcheck_reach)
