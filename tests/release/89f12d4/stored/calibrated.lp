format 1
meta steps = 10000
meta coverage = 0.9
meta shape = "boxes"
meta calibration_episodes = 16
meta margin = -0.0000009314638035739441
meta shortest_episode = 200
meta longest_episode = 200
meta stray_shares = "0 0.01 0.015 0.015 0.015 0.015 0.02 0.025 0.025 0.025 0.025 0.025 0.04 0.045 0.05 0.065"
meta centre0 = -0.04168931
meta spread0 = 0.7783921
meta centre1 = -0.1096316
meta spread1 = 1.508868

state theta
state theta_dot

neuron z0 {
  0: theta <= -0.816 and theta_dot >= -0.244
  1: theta_dot >= -1.712
  2: theta_dot >= -2.314
  3: theta_dot >= -2.493 and theta_dot <= 2.663
  4: theta >= -1.971 and theta_dot >= -1.931 and theta_dot <= 1.341
  5: theta_dot >= 0.000478 and theta_dot <= 0.005268
  6: theta_dot >= 0.0000409 and theta_dot <= 0.0004761
  7: theta_dot >= 0.00000361 and theta_dot <= 0.00004118
  8: theta >= -0.0360745414 and theta <= -0.0360735954
  9: theta >= -0.03607364728 and theta <= -0.03607356937
  10: theta >= -0.0360736212 and theta <= -0.03607356564
  11: theta >= -0.03607361748 and theta <= -0.03607353584
  12: theta >= -0.0360735989 and theta <= -0.0360734725
  13: theta >= -0.0360735914 and theta <= -0.0360733048
  14: theta >= -0.036073342 and theta <= -0.036071986
  15: theta >= -0.036071956 and theta <= -0.036063328
  16: theta >= -0.03606308 and theta <= -0.03600236
  17: theta >= -0.0360009 and theta <= -0.035592
  18: theta >= -1.341 and theta <= -0.032 and theta_dot <= -0.001
  19: theta >= -1.441 and theta_dot >= -2.679 and theta_dot <= 1.668
  20: theta_dot >= -3.036 and theta_dot <= 2.242
  21: theta_dot <= 1.897
  22: theta_dot <= 0.882
  23: theta >= 0.474 and theta_dot >= -5.315 and theta_dot <= 0.231
  when (-inf, -0.98775774] -> 0
  when (-0.98775774, -0.91345525] -> 1
  when (-0.91345525, -0.6475547] -> 2
  when (-0.6475547, -0.38880783] -> 3
  when (-0.38880783, -0.34813926] -> 4
  when (-0.34813926, -0.34437653] -> 5
  when (-0.34437653, -0.344033] -> 6
  when (-0.344033, -0.34400374] -> 7
  when (-0.34400374, -0.3440011] -> 8
  when (-0.3440011, -0.344001] -> 9
  when (-0.344001, -0.34400097] -> 10
  when (-0.34400097, -0.3440009] -> 11
  when (-0.3440009, -0.3440008] -> 12
  when (-0.3440008, -0.3440001] -> 13
  when (-0.3440001, -0.34399638] -> 14
  when (-0.34399638, -0.34397084] -> 15
  when (-0.34397084, -0.3437924] -> 16
  when (-0.3437924, -0.34258986] -> 17
  when (-0.34258986, -0.33457074] -> 18
  when (-0.33457074, -0.27918836] -> 19
  when (-0.27918836, 0.12758426] -> 20
  when (0.12758426, 0.88433915] -> 21
  when (0.88433915, 0.97546417] -> 22
  when (0.97546417, inf) -> 23
  meta mean = -0.276886
  meta deviation = 0.4091855
  meta 0.scale0 = 2.196
  meta 0.scale1 = 6.394
  meta 1.scale0 = 8.86
  meta 2.scale0 = 8.956
  meta 3.scale0 = 5.156
  meta 3.scale1 = 5.156
  meta 4.scale0 = 4.1
  meta 4.scale1 = 3.273
  meta 4.scale2 = 3.273
  meta 5.scale0 = 0.006337
  meta 5.scale1 = 0.006337
  meta 6.scale0 = 0.001984
  meta 6.scale1 = 0.001984
  meta 7.scale0 = 0.001587
  meta 7.scale1 = 0.001587
  meta 8.scale0 = 0.000795
  meta 8.scale1 = 0.000795
  meta 9.scale0 = 0.0007942
  meta 9.scale1 = 0.0007942
  meta 10.scale0 = 0.0007941
  meta 10.scale1 = 0.0007941
  meta 11.scale0 = 0.0007942
  meta 11.scale1 = 0.0007942
  meta 12.scale0 = 0.0007942
  meta 12.scale1 = 0.0007942
  meta 13.scale0 = 0.0007944
  meta 13.scale1 = 0.0007944
  meta 14.scale0 = 0.0007954
  meta 14.scale1 = 0.0007954
  meta 15.scale0 = 0.0008027
  meta 15.scale1 = 0.0008027
  meta 16.scale0 = 0.0008548
  meta 16.scale1 = 0.0008548
  meta 17.scale0 = 0.001203
  meta 17.scale1 = 0.001203
  meta 18.scale0 = 1.308
  meta 18.scale1 = 1.308
  meta 18.scale2 = 2.739
  meta 19.scale0 = 3.757
  meta 19.scale1 = 4.347
  meta 19.scale2 = 4.347
  meta 20.scale0 = 5.278
  meta 20.scale1 = 5.278
  meta 21.scale0 = 9.151
  meta 22.scale0 = 8.605
  meta 23.scale0 = 2.336
  meta 23.scale1 = 5.546
  meta 23.scale2 = 5.546
}

neuron z1 {
  0: theta_dot <= -1.566
  1: true
  2: theta <= 2.593 and theta_dot >= -5.78
  3: theta >= -2.49 and theta <= 1.576 and theta_dot <= 3.748
  4: theta >= -0.0351 and theta <= 0.0895
  5: theta <= -0.035 and theta_dot <= 0
  6: theta >= -0.0360517 and theta <= -0.035924
  7: theta >= -0.03607039 and theta <= -0.03605148
  8: theta >= -0.036073476 and theta <= -0.03607016
  9: theta_dot >= -0.000002926 and theta_dot <= 0.000000407
  10: theta_dot >= -0.000001136 and theta_dot <= 0.000001814
  11: theta_dot >= -0.000000112 and theta_dot <= 0.000002662
  12: theta_dot >= 0.00000018 and theta_dot <= 0.00001628
  13: theta_dot >= 0.0000161 and theta_dot <= 0.0001823
  14: theta >= -0.037 and theta_dot >= 0 and theta_dot <= 2.396
  15: theta >= -1.158 and theta <= -0.036
  16: theta >= -2.076 and theta_dot >= -4.828 and theta_dot <= 3.891
  17: theta_dot >= -5.34
  18: theta_dot >= -5
  19: theta_dot >= -4.61
  20: theta_dot >= -3.83
  when (-inf, 0.08327922] -> 0
  when (0.08327922, 0.5081462] -> 1
  when (0.5081462, 0.63167363] -> 2
  when (0.63167363, 0.64789283] -> 3
  when (0.64789283, 0.64981675] -> 4
  when (0.64981675, 0.6500832] -> 5
  when (0.6500832, 0.65012324] -> 6
  when (0.65012324, 0.6501291] -> 7
  when (0.6501291, 0.6501299] -> 8
  when (0.6501299, 0.65013003] -> 9
  when (0.65013003, 0.6501301] -> 10
  when (0.6501301, 0.65013015] -> 11
  when (0.65013015, 0.6501314] -> 12
  when (0.6501314, 0.6501452] -> 13
  when (0.6501452, 0.6502979] -> 14
  when (0.6502979, 0.6518986] -> 15
  when (0.6518986, 0.66236544] -> 16
  when (0.66236544, 0.7097153] -> 17
  when (0.7097153, 0.81393784] -> 18
  when (0.81393784, 0.8970155] -> 19
  when (0.8970155, inf) -> 20
  meta mean = 0.6218223
  meta deviation = 0.2169422
  meta 0.scale0 = 6.157
  meta 2.scale0 = 5.712
  meta 2.scale1 = 12.09
  meta 3.scale0 = 4.065
  meta 3.scale1 = 4.065
  meta 3.scale2 = 8.184
  meta 4.scale0 = 0.1253
  meta 4.scale1 = 0.1253
  meta 5.scale0 = 3.054
  meta 5.scale1 = 5.034
  meta 6.scale0 = 0.0009217
  meta 6.scale1 = 0.0009217
  meta 7.scale0 = 0.000813
  meta 7.scale1 = 0.000813
  meta 8.scale0 = 0.0007974
  meta 8.scale1 = 0.0007974
  meta 9.scale0 = 0.001553
  meta 9.scale1 = 0.001553
  meta 10.scale0 = 0.001552
  meta 10.scale1 = 0.001552
  meta 11.scale0 = 0.001552
  meta 11.scale1 = 0.001552
  meta 12.scale0 = 0.001565
  meta 12.scale1 = 0.001565
  meta 13.scale0 = 0.001715
  meta 13.scale1 = 0.001715
  meta 14.scale0 = 2.642
  meta 14.scale1 = 2.397
  meta 14.scale2 = 2.397
  meta 15.scale0 = 1.122
  meta 15.scale1 = 1.122
  meta 16.scale0 = 5.109
  meta 16.scale1 = 8.72
  meta 16.scale2 = 8.72
  meta 17.scale0 = 11.98
  meta 18.scale0 = 11.82
  meta 19.scale0 = 11.7
  meta 20.scale0 = 10.98
}

neuron z2 {
  0: theta_dot >= -0.617
  1: theta <= 2.251 and theta_dot >= -0.337
  2: theta >= -1.803 and theta_dot >= -0.782
  3: theta_dot >= 0.0011 and theta_dot <= 0.8763
  4: theta_dot >= 0.0001 and theta_dot <= 0.6866
  5: theta_dot >= 0.00000834 and theta_dot <= 0.00010065
  6: theta_dot >= 0.000000246 and theta_dot <= 0.000010006
  7: theta_dot >= -0.00000014 and theta_dot <= 0.00000155
  8: theta_dot >= -0.0000001368 and theta_dot <= 0.0000003635
  9: theta_dot >= -0.0000001824 and theta_dot <= 0.0000000297
  10: theta_dot >= -0.0000006673 and theta_dot <= -0.0000000767
  11: theta_dot >= -0.0000008407 and theta_dot <= 0.0000000601
  12: theta_dot >= -0.0000008191 and theta_dot <= 0.0000000182
  13: theta_dot >= -0.00000154 and theta_dot <= -0.00000006
  14: theta >= -0.0360734797 and theta <= -0.0360726753
  15: theta >= -0.036073082 and theta <= -0.036068134
  16: theta >= -0.03606828 and theta <= -0.03603802
  17: theta_dot >= -0.0009 and theta_dot <= 0.6701
  18: theta >= -0.265 and theta_dot >= -0.006
  19: theta_dot >= -0.0365 and theta_dot <= 0.958
  20: theta_dot >= -0.38
  21: theta_dot >= -0.969
  22: theta_dot >= -2.757 and theta_dot <= 5.016
  23: theta_dot >= -4.962 and theta_dot <= 4.052
  24: theta_dot <= 1.835
  25: theta_dot <= 0.534
  when (-inf, -0.107644655] -> 0
  when (-0.107644655, 0.12265929] -> 1
  when (0.12265929, 0.14960998] -> 2
  when (0.14960998, 0.15388642] -> 3
  when (0.15388642, 0.1542877] -> 4
  when (0.1542877, 0.15432423] -> 5
  when (0.15432423, 0.1543275] -> 6
  when (0.1543275, 0.15432784] -> 7
  when (0.15432784, 0.1543279] -> 8
  when (0.1543279, 0.15432796] -> 9
  when (0.15432796, 0.15432802] -> 10
  when (0.15432802, 0.15432824] -> 11
  when (0.15432824, 0.1543283] -> 12
  when (0.1543283, 0.15432842] -> 13
  when (0.15432842, 0.15432894] -> 14
  when (0.15432894, 0.15433575] -> 15
  when (0.15433575, 0.15437968] -> 16
  when (0.15437968, 0.15467228] -> 17
  when (0.15467228, 0.15666357] -> 18
  when (0.15666357, 0.16943301] -> 19
  when (0.16943301, 0.25860056] -> 20
  when (0.25860056, 0.70422196] -> 21
  when (0.70422196, 0.98977727] -> 22
  when (0.98977727, 0.99979734] -> 23
  when (0.99979734, 0.9999817] -> 24
  when (0.9999817, inf) -> 25
  meta mean = 0.2463001
  meta deviation = 0.3186597
  meta 0.scale0 = 7.764
  meta 1.scale0 = 5.138
  meta 1.scale1 = 6.273
  meta 2.scale0 = 4.74
  meta 2.scale1 = 6
  meta 3.scale0 = 0.8767
  meta 3.scale1 = 0.8767
  meta 4.scale0 = 0.688
  meta 4.scale1 = 0.688
  meta 5.scale0 = 0.001641
  meta 5.scale1 = 0.001641
  meta 6.scale0 = 0.001559
  meta 6.scale1 = 0.001559
  meta 7.scale0 = 0.001551
  meta 7.scale1 = 0.001551
  meta 8.scale0 = 0.00155
  meta 8.scale1 = 0.00155
  meta 9.scale0 = 0.001549
  meta 9.scale1 = 0.001549
  meta 10.scale0 = 0.00155
  meta 10.scale1 = 0.00155
  meta 11.scale0 = 0.00155
  meta 11.scale1 = 0.00155
  meta 12.scale0 = 0.00155
  meta 12.scale1 = 0.00155
  meta 13.scale0 = 0.001551
  meta 13.scale1 = 0.001551
  meta 14.scale0 = 0.0007949
  meta 14.scale1 = 0.0007949
  meta 15.scale0 = 0.000799
  meta 15.scale1 = 0.000799
  meta 16.scale0 = 0.0008243
  meta 16.scale1 = 0.0008243
  meta 17.scale0 = 0.6725
  meta 17.scale1 = 0.6725
  meta 18.scale0 = 2.641
  meta 18.scale1 = 3.553
  meta 19.scale0 = 0.9959
  meta 19.scale1 = 0.9959
  meta 20.scale0 = 6.153
  meta 21.scale0 = 6.7
  meta 22.scale0 = 7.773
  meta 22.scale1 = 7.773
  meta 23.scale0 = 9.015
  meta 23.scale1 = 9.015
  meta 24.scale0 = 8.866
  meta 25.scale0 = 8.257
}

neuron z3 {
  0: theta_dot <= 1.324
  1: theta_dot <= 2.097
  2: theta <= 2.385 and theta_dot <= 3.003
  3: theta <= 0.811 and theta_dot >= -3.82 and theta_dot <= 2.502
  4: theta_dot >= 0.00028 and theta_dot <= 0.03186
  5: theta_dot >= -0.0000134 and theta_dot <= 0.00032
  6: theta_dot >= -0.00001359 and theta_dot <= 0.00005386
  7: theta_dot >= -0.00001527 and theta_dot <= 0.00003708
  8: theta_dot >= -0.00001528 and theta_dot <= 0.0000169
  9: theta_dot >= -0.00001155 and theta_dot <= 0.0000143
  10: theta_dot >= -0.00002947 and theta_dot <= 0.00001468
  11: theta_dot >= -0.00003289 and theta_dot <= 0.00001525
  12: theta_dot >= -0.0000404 and theta_dot <= 0.00001557
  13: theta_dot >= -0.00008507 and theta_dot <= 0.00001361
  14: theta_dot >= -0.00036 and theta_dot <= 0.03314
  15: theta_dot >= -0.00229 and theta_dot <= 0.03522
  16: theta_dot >= -0.01272 and theta_dot <= 0.04453
  17: theta_dot >= -0.0512 and theta_dot <= 0.0862
  18: theta >= -0.5465 and theta <= 0.4171
  19: theta <= 1.982 and theta_dot >= -2.74 and theta_dot <= 3.289
  20: theta_dot >= -2.478
  21: theta_dot >= -2.314
  22: theta_dot >= -1.623
  when (-inf, -0.90153986] -> 0
  when (-0.90153986, -0.4933314] -> 1
  when (-0.4933314, 0.19166043] -> 2
  when (0.19166043, 0.21789536] -> 3
  when (0.21789536, 0.21791746] -> 4
  when (0.21791746, 0.21791972] -> 5
  when (0.21791972, 0.21791992] -> 6
  when (0.21791992, 0.21791998] -> 7
  when (0.21791998, 0.21792] -> 8
  when (0.21792, 0.21792004] -> 9
  when (0.21792004, 0.21792012] -> 10
  when (0.21792012, 0.21792015] -> 11
  when (0.21792015, 0.21792023] -> 12
  when (0.21792023, 0.21792054] -> 13
  when (0.21792054, 0.21792315] -> 14
  when (0.21792315, 0.21794076] -> 15
  when (0.21794076, 0.21807025] -> 16
  when (0.21807025, 0.21907496] -> 17
  when (0.21907496, 0.2274085] -> 18
  when (0.2274085, 0.26786482] -> 19
  when (0.26786482, 0.5240541] -> 20
  when (0.5240541, 0.91627735] -> 21
  when (0.91627735, inf) -> 22
  meta mean = 0.185425
  meta deviation = 0.3193313
  meta 0.scale0 = 8.033
  meta 1.scale0 = 9.82
  meta 2.scale0 = 5.199
  meta 2.scale1 = 9.298
  meta 3.scale0 = 3.382
  meta 3.scale1 = 6.322
  meta 3.scale2 = 6.322
  meta 4.scale0 = 0.03312
  meta 4.scale1 = 0.03312
  meta 5.scale0 = 0.001882
  meta 5.scale1 = 0.001882
  meta 6.scale0 = 0.001617
  meta 6.scale1 = 0.001617
  meta 7.scale0 = 0.001602
  meta 7.scale1 = 0.001602
  meta 8.scale0 = 0.001581
  meta 8.scale1 = 0.001581
  meta 9.scale0 = 0.001575
  meta 9.scale1 = 0.001575
  meta 10.scale0 = 0.001593
  meta 10.scale1 = 0.001593
  meta 11.scale0 = 0.001597
  meta 11.scale1 = 0.001597
  meta 12.scale0 = 0.001605
  meta 12.scale1 = 0.001605
  meta 13.scale0 = 0.001648
  meta 13.scale1 = 0.001648
  meta 14.scale0 = 0.03504
  meta 14.scale1 = 0.03504
  meta 15.scale0 = 0.03905
  meta 15.scale1 = 0.03905
  meta 16.scale0 = 0.05878
  meta 16.scale1 = 0.05878
  meta 17.scale0 = 0.1388
  meta 17.scale1 = 0.1388
  meta 18.scale0 = 0.9642
  meta 18.scale1 = 0.9642
  meta 19.scale0 = 4.509
  meta 19.scale1 = 6.029
  meta 19.scale2 = 6.029
  meta 20.scale0 = 9.304
  meta 21.scale0 = 9.461
  meta 22.scale0 = 7.685
}
