; For one user, so it needs no administrator. It removes only what it put there, and never a study.
; makensis -DVERSION=… -DBUNDLE=… -DICON=… -DSIZE=… -DOUTPUT=… installer.nsi
Target amd64-unicode
SetCompressor /SOLID lzma
SetCompressorDictSize 32
RequestExecutionLevel user
ManifestDPIAware true
Name "karar"
BrandingText "karar ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\karar"
!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\karar"
InstallDirRegKey HKCU "${KEY}" "InstallLocation"

!include MUI2.nsh
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${PANEL}"
!define MUI_WELCOMEPAGE_TEXT "$(Welcome)"
!define MUI_FINISHPAGE_TEXT "$(Finished)"
!define MUI_FINISHPAGE_RUN "$INSTDIR\karar-app.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(Kept)"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
; It speaks Windows' own language, or else the first.
!insertmacro MUI_LANGUAGE "English"
!insertmacro MUI_LANGUAGE "Turkish"

LangString Welcome ${LANG_ENGLISH} "This installs karar for you alone. It needs neither an administrator nor the internet.$\r$\n$\r$\nIf karar is open, it will be closed. Your studies stay as they are."
LangString Welcome ${LANG_TURKISH} "karar yalnızca sizin hesabınıza kurulacak. Yönetici yetkisi de internet de gerekmez.$\r$\n$\r$\nkarar açıksa kapatılacak. Çalışmalarınız olduğu gibi kalır."
LangString Finished ${LANG_ENGLISH} "karar is in the Start menu. It opens in your browser, and keeps your studies in Documents\karar."
LangString Finished ${LANG_TURKISH} "karar Başlat menüsünde. Tarayıcınızda açılır ve çalışmalarınızı Belgeler\karar klasöründe saklar."
LangString Kept ${LANG_ENGLISH} "karar will be removed. Your studies stay in Documents\karar."
LangString Kept ${LANG_TURKISH} "karar kaldırılacak. Çalışmalarınız Belgeler\karar klasöründe kalır."

VIProductVersion "${VERSION}.0"
VIAddVersionKey /LANG=0 ProductName "karar"
VIAddVersionKey /LANG=0 FileDescription "karar"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright "MIT"

!macro Step NAME
  nsExec::Exec '"$INSTDIR\python\python.exe" "$INSTDIR\python\setup_steps.py" ${NAME}'
  Pop $0
!macroend

!macro RemoveProgram
  ${If} ${FileExists} "$INSTDIR\python\setup_steps.py"
    !insertmacro Step quit
    RMDir /r "$INSTDIR\python"
    RMDir /r "$INSTDIR\licences"
  ${EndIf}
  Delete "$INSTDIR\karar-app.exe"
  Delete "$INSTDIR\bin\karar.exe"
  RMDir "$INSTDIR\bin"
!macroend

Section
  SetDetailsPrint none
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${BUNDLE}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\karar.lnk" "$INSTDIR\karar-app.exe"
  !insertmacro Step add
  WriteRegStr HKCU "${KEY}" DisplayName "karar"
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\karar-app.exe"
  WriteRegStr HKCU "${KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegDWORD HKCU "${KEY}" EstimatedSize ${SIZE}
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1
SectionEnd

Section Uninstall
  SetDetailsPrint none
  !insertmacro Step remove
  !insertmacro RemoveProgram
  Delete "$SMPROGRAMS\karar.lnk"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  DeleteRegKey HKCU "${KEY}"
SectionEnd
