<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite name="stormgpu.recording.kube" time="6.076" tests="4" failures="0" errors="0">
    <properties>
      <property name="run" value="20261225-131507-b8e330" />
      <property name="seed" value="0" />
      <property name="ended" value="stopped" />
      <property name="simulated_nodes" value="True" />
    </properties>
    <testcase classname="stormgpu.recording.kube" name="capture_complete">
      <system-out>capture_complete: 0, limit 0, 20 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.recording.kube" name="gpu_errors">
      <system-out>gpu_errors: 0, limit 0, 8 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.recording.kube" name="gpu_overcommit">
      <system-out>gpu_overcommit: 0, limit 0, 1 examined</system-out>
    </testcase>
    <testcase classname="stormgpu.recording.kube" name="unaccounted_gpu_use">
      <system-out>unaccounted_gpu_use: 0, limit 0, 56 examined</system-out>
    </testcase>
  </testsuite>
</testsuites>
