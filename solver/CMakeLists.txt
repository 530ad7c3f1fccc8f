lpcheck_component(solver/z3 NAME solver_z3 PUBLIC lpcheck_interpret PRIVATE PkgConfig::Z3)
lpcheck_component(solver/decide NAME solver_decide PUBLIC lpcheck_solver_z3)
lpcheck_component(solver/rules NAME solver_rules HOT PUBLIC lpcheck_solver_decide PRIVATE Eigen3::Eigen)
lpcheck_component(solver/network NAME solver_network PUBLIC lpcheck_solver_rules lpcheck_search lpcheck_model)
lpcheck_component(solver/recurrent NAME solver_recurrent HOT PUBLIC lpcheck_solver_network lpcheck_reach)
lpcheck_component(solver/certify NAME solver_certify PUBLIC lpcheck_solver_recurrent)
lpcheck_component(solver/programs NAME solver_programs COLD PUBLIC lpcheck_solver_rules lpcheck_grammar lpcheck_effects
                  lpcheck_metrics)
lpcheck_component(solver/check NAME solver_check COLD PUBLIC lpcheck_solver_programs)
lpcheck_component(solver/monitor NAME solver_monitor COLD PUBLIC lpcheck_solver_check lpcheck_monitor)
lpcheck_component(solver/verify NAME solver_verify COLD PUBLIC lpcheck_solver_certify lpcheck_grammar
                  lpcheck_difference)
lpcheck_component(solver/repair NAME solver_repair COLD PUBLIC lpcheck_solver_check lpcheck_solver_verify lpcheck_repair
                  lpcheck_learning PRIVATE lpcheck_comparison)
